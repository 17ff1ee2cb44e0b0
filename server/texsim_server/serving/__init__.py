"""What every call goes through: keys, limits, admission, cancellation and errors."""
