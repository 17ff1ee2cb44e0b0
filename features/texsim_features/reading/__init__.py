"""The steps behind `decoding`: file formats, sample types, colour and transparency."""
