"""Other people's models, trained in plain PyTorch."""

import torch


def taught(make, data, scale=1, offset=0, rate=0.01, steps=300):
    """The model that `make` gives, after some steps of Adam on pixels × scale + offset."""
    pixels, labels = torch.from_numpy(data.pixels("train")), torch.from_numpy(data.labels["train"])
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = make()
        optimiser = torch.optim.Adam(model.parameters(), rate)
        for rows in torch.randint(len(labels), (steps, 64)):
            optimiser.zero_grad()
            scores = model(pixels[rows, None] / data.peak * scale + offset)
            torch.nn.functional.cross_entropy(scores, labels[rows]).backward()
            optimiser.step()
    return model.eval()
