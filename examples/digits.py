"""Train a two-layer network on scikit-learn's handwritten digits.

The first step builds a few fused kernels, and no later step waits for a build.

    pip install scikit-learn
    python examples/digits.py
"""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import weftcl.tensor as xp

HIDDEN, CLASSES, BATCH, EPOCHS, RATE = 64, 10, 64, 20, 0.5


class Network:
    def __init__(self, features):
        rng = xp.random.default_rng(0)
        self.w1 = rng.normal(0, features**-0.5, (features, HIDDEN), dtype=xp.float32)
        self.w2 = rng.normal(0, HIDDEN**-0.5, (HIDDEN, CLASSES), dtype=xp.float32)
        self.b1 = xp.zeros(HIDDEN, dtype=xp.float32)
        self.b2 = xp.zeros(CLASSES, dtype=xp.float32)

    def forward(self, images):
        hidden = xp.maximum(images @ self.w1 + self.b1, 0)
        return hidden, hidden @ self.w2 + self.b2

    def step(self, images, targets):
        """One step of gradient descent on the cross-entropy."""
        hidden, scores = self.forward(images)
        odds = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
        d_scores = (odds / xp.sum(odds, axis=1, keepdims=True) - targets) / len(images)
        d_hidden = xp.where(hidden > 0, d_scores @ self.w2.T, 0)
        self.w1 -= RATE * (images.T @ d_hidden)
        self.w2 -= RATE * (hidden.T @ d_scores)
        self.b1 -= RATE * xp.sum(d_hidden, axis=0)
        self.b2 -= RATE * xp.sum(d_scores, axis=0)


def main():
    pixels, digits = load_digits(return_X_y=True)
    train_pixels, test_pixels, train_digits, test_digits = train_test_split(
        pixels / 16, digits, random_state=0
    )
    images = xp.asarray(train_pixels, dtype=xp.float32)
    targets = xp.asarray(train_digits[:, None] == range(CLASSES), dtype=xp.float32)
    batches = list(zip(images.split(BATCH), targets.split(BATCH), strict=True))
    first, *rest = batches * EPOCHS

    network = Network(images.shape[1])
    network.step(*first)
    with xp.profile() as later_steps:
        for batch in rest:
            network.step(*batch)

    _, scores = network.forward(xp.asarray(test_pixels, dtype=xp.float32))
    accuracy = float(xp.mean(xp.argmax(scores, axis=1) == test_digits))
    print(f"device: {xp.get_device()}")
    print(f"builds waited for after the first step: {later_steps.count('build')}")
    print(f"accuracy on {len(test_digits)} unseen digits: {accuracy:.1%}")


if __name__ == "__main__":
    main()
