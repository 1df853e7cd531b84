"""The shares of red, green and blue in luma."""

WEIGHTS = RED, GREEN, BLUE = 0.299, 0.587, 0.114
