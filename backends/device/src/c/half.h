// The 16-bit floats.
