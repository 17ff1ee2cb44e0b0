"""The steps behind `decoding`: file formats, sample types and transparency."""
