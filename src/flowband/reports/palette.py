"""The colours of every chart. They stay apart for colour-blind readers (Okabe and Ito)."""

BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
GREY = "#8a9099"
INK = "#1d2430"

SERIES = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY)
