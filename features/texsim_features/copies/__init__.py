"""Telling whether two images are the same picture, resized, encoded again or slightly cropped."""
