"""Model classes as tutorials write them, for images of 8×8 and ten classes."""

from functools import cache

import torch
from torch import nn
from torch.nn import functional as F

from digitviz.datasets import built_in


class Custom(nn.Module):
    """A class with its own forward, which is `steps(self, x)`."""

    def __init__(self, steps, **parts):
        super().__init__()
        self.steps = steps
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.steps(self, x)


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()
        self.relu = nn.ReLU(inplace=True)

    def forward(self, x):
        out = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        out += self.shortcut(x)
        return self.relu(out)


class ViT(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(1, 16, 4, 4)
        self.token, self.positions = nn.Parameter(torch.zeros(1, 1, 16)), nn.Parameter(torch.randn(1, 5, 16) / 10)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 24, batch_first=True), 1)
        self.head = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 10))

    def forward(self, x):
        x = self.patches(x).flatten(2).transpose(1, 2)
        x = torch.cat([self.token.expand(x.shape[0], -1, -1), x], dim=1) + self.positions
        return self.head(self.encoder(x)[:, 0])


def pytorch_example(self, x):
    x = F.max_pool2d(F.relu(self.conv2(F.relu(self.conv1(x)))), 2)
    x = F.relu(self.fc1(torch.flatten(self.dropout(x), 1)))
    return F.log_softmax(self.fc2(self.dropout(x)), dim=1)


def lstm(self, x):
    start = torch.zeros(2, x.size(0), 12).to(x.device)
    out, _ = self.rnn(x.reshape(-1, 8, 8), (start, start))
    return self.fc(out[:, -1, :])


def attention(self, x):
    rows = self.embed(x.squeeze(1))
    q, k, v = self.qkv(rows).chunk(3, dim=-1)
    return self.fc(((q @ k.transpose(-2, -1) / 12**0.5).softmax(-1) @ v).mean(1))


def unrolled(self, x):
    state = x.new_zeros(x.shape[0], 12)
    for row in x[:, 0].unbind(1):
        state = torch.tanh(self.cell(torch.cat([row, state], 1)))
    return self.fc(state)


def branches(self, x):
    return self.fc(torch.cat([F.relu(self.small(x)).flatten(1), torch.tanh(self.flat(x.flatten(1)))], 1))


def with_features(self, x):
    self.features = F.relu(self.fc1(x.view(x.size(0), -1)))
    return self.fc2(self.features), self.features


def norm(kind, units):
    """A batch-norm that has seen data, with scales of both signs."""
    layer = kind(units)
    layer.weight.data = torch.linspace(-1, 2, units) + 0.1
    layer.bias.data.normal_(), layer.running_mean.normal_(0, 0.2), layer.running_var.uniform_(0.5, 2)
    return layer


def dense(*steps, width=12):
    return nn.Sequential(nn.Flatten(), nn.Linear(64, width), *steps, nn.Linear(width, 10))


def conv(*steps, left):
    return nn.Sequential(nn.Conv2d(1, 4, 3), *steps, nn.Flatten(), nn.Linear(left, 10))


def then(function):
    return Custom(lambda _, x: function(x))


MODELS = {
    "pytorch example": lambda: Custom(
        pytorch_example,
        conv1=nn.Conv2d(1, 4, 3),
        conv2=nn.Conv2d(4, 6, 3),
        dropout=nn.Dropout(0.25),
        fc1=nn.Linear(24, 12),
        fc2=nn.Linear(12, 10),
    ),
    "scales its own pixels": lambda: Custom(
        lambda self, x: self.fc((x.view(len(x), -1) - 0.3) / 0.4), fc=nn.Linear(64, 10, bias=False)
    ),
    "every activation": lambda: dense(nn.ReLU(True), nn.LeakyReLU(0.2), nn.Tanh(), nn.GELU(), nn.ELU(), nn.SiLU()),
    "rarer activations": lambda: dense(nn.PReLU(12), nn.Mish(), then(lambda x: x.clamp(-1, 2) * torch.sigmoid(x))),
    "no activation": dense,
    "float64": lambda: dense(nn.ReLU()).double(),
    "norm, then relu": lambda: dense(norm(nn.BatchNorm1d, 12), nn.ReLU(), nn.Dropout()),
    "relu, then norm": lambda: dense(nn.ReLU(), norm(nn.BatchNorm1d, 12)),
    "layer norm": lambda: dense(nn.ReLU(), nn.LayerNorm(12)),
    "group norm": lambda: conv(nn.GroupNorm(2, 4), nn.ReLU(), nn.AvgPool2d(2), nn.Dropout2d(), left=36),
    "strides and groups": lambda: conv(nn.ReLU(), nn.Conv2d(4, 4, (3, 2), 2, 1, groups=2), left=48),
    "only convolutions": lambda: nn.Sequential(
        nn.Conv2d(1, 8, 3, padding="same"), nn.ReLU(), nn.Conv2d(8, 10, 5), nn.AdaptiveAvgPool2d(1)
    ),
    "residual": lambda: nn.Sequential(
        *(nn.Conv2d(1, 4, 3, padding=1), nn.ReLU(), Block(4, 4, 1), Block(4, 8, 2)),
        *(nn.AdaptiveAvgPool2d(1), then(torch.squeeze), nn.Linear(8, 10)),
    ),
    "branches": lambda: Custom(branches, small=nn.Conv2d(1, 2, 3), flat=nn.Linear(64, 6), fc=nn.Linear(78, 10)),
    "skip to the end": lambda: Custom(
        lambda self, x: self.fc2(F.relu(self.fc1(x.flatten(1))) + x.flatten(1)),
        fc1=nn.Linear(64, 64),
        fc2=nn.Linear(64, 10),
    ),
    "vit": ViT,
    "attention": lambda: Custom(attention, embed=nn.Linear(8, 12), qkv=nn.Linear(12, 36), fc=nn.Linear(12, 10)),
    "lstm": lambda: Custom(lstm, rnn=nn.LSTM(8, 12, 2, batch_first=True), fc=nn.Linear(12, 10)),
    "gru": lambda: Custom(
        lambda self, x: self.fc(self.rnn(x.squeeze(1).permute(1, 0, 2))[1][-1]), rnn=nn.GRU(8, 12), fc=nn.Linear(12, 10)
    ),
    "final states": lambda: Custom(
        lambda self, x: self.fc(torch.cat([*self.rnn(x.squeeze(1))[1][0][-2:]], 1)),
        rnn=nn.LSTM(8, 6, 2, batch_first=True, bidirectional=True),
        fc=nn.Linear(12, 10),
    ),
    "row by row": lambda: Custom(
        lambda self, x: self.fc(self.row(x.reshape(-1, 8)).relu().reshape(len(x), -1)),
        row=nn.Linear(8, 5),
        fc=nn.Linear(40, 10),
    ),
    "unrolled": lambda: Custom(unrolled, cell=nn.Linear(20, 12), fc=nn.Linear(12, 10)),
    "padded": lambda: nn.Sequential(
        nn.ZeroPad2d(1), nn.Conv2d(1, 4, 3, padding=1, padding_mode="reflect"), nn.Flatten(), nn.Linear(400, 10)
    ),
    "three channels": lambda: nn.Sequential(
        then(lambda x: F.interpolate(x, 12, mode="bilinear").repeat(1, 3, 1, 1)),
        *(nn.Conv2d(3, 4, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(64, 10)),
    ),
    "scores and features": lambda: Custom(with_features, fc1=nn.Linear(64, 12), fc2=nn.Linear(12, 10)),
    "data parallel": lambda: nn.DataParallel(dense(nn.ReLU())),
    "own matrices": lambda: Custom(
        lambda self, x: F.relu(x.flatten(1) @ self.w1 + self.b1) @ self.w2.t(),
        w1=nn.Parameter(torch.randn(64, 12) / 8),
        b1=nn.Parameter(torch.zeros(12)),
        w2=nn.Parameter(torch.randn(10, 12) / 4),
    ),
    "nearest centre": lambda: Custom(
        lambda self, x: -(torch.tanh(self.fc(x.flatten(1)))[:, None] - self.centres).square().sum(2),
        fc=nn.Linear(64, 6),
        centres=nn.Parameter(torch.randn(10, 6)),
    ),
}


def scores_of(model, images):
    """(n, 10) scores for (n, 8, 8) images."""
    output = model(torch.as_tensor(images)[:, None].to(next(model.parameters()).dtype))
    return (output[0] if isinstance(output, tuple) else output).reshape(len(images), 10)


@cache
def trained(name):
    """One of the MODELS, well past chance on the 8×8 digits, and still in training mode."""
    digits = built_in("digits")
    images, labels = digits.images("train")[:300], torch.tensor(digits.labels["train"][:300])
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = MODELS[name]()
        optimiser = torch.optim.Adam(model.parameters(), 0.02)
        for _ in range(50):
            optimiser.zero_grad()
            F.cross_entropy(scores_of(model, images), labels).backward()
            optimiser.step()
    return model
