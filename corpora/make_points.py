"""Writes points.csv, the lesson's table: made-up students, whose chance of passing follows a known line.

python corpora/make_points.py > corpora/points.csv
"""

import math
import random

STUDENTS = 120
BIAS, STUDY, SLEEP = -12.0, 1.5, 0.9


def main() -> None:
    draw = random.Random(1).random  # the one method whose numbers Python keeps the same in every version
    print("study,sleep,passed")
    for _ in range(STUDENTS):
        study, sleep = round(8 * draw(), 1), round(3 + 3.5 * (draw() + draw()), 1)
        chance = 1 / (1 + math.exp(-(BIAS + STUDY * study + SLEEP * sleep)))
        print(study, sleep, int(draw() < chance), sep=",")


if __name__ == "__main__":
    main()
