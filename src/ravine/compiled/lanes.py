"""What a plain function in ``intrinsics`` and its machine code must agree on."""

LANES = 16  # keys that ``count_smaller`` takes at once
