"""The ivis Siamese network: it draws each point nearer to its neighbours than to the rest."""

import math

import numpy as np
import torch
from sklearn.neighbors import NearestNeighbors
from torch import nn

from curate.progress import track

HIDDEN_UNITS = (500, 500, 2000)
NEIGHBOURS = 130
PATIENCE = 5
MOST_EPOCHS = 100
BATCH_SIZE = 128
MARGIN = 1.0
# The neighbour search is quadratic. The network places any further reports all the same.
MOST_POINTS = 50_000


def create_network(inputs: int, dimensions: int) -> nn.Sequential:
    network = nn.Sequential()
    for units in HIDDEN_UNITS:
        layer = nn.Linear(inputs, units)
        nn.init.normal_(layer.weight, std=1 / math.sqrt(inputs))  # LeCun normal
        nn.init.zeros_(layer.bias)
        network.extend([layer, nn.SELU()])
        inputs = units
    embedding = nn.Linear(inputs, dimensions)
    nn.init.xavier_uniform_(embedding.weight)
    nn.init.zeros_(embedding.bias)
    return network.append(embedding)


def train_network(network: nn.Sequential, vectors: np.ndarray, most_epochs: int) -> int:
    """Train on triplets until their loss has not improved for five epochs; return the epochs run."""
    points = torch.from_numpy(vectors)[torch.randperm(len(vectors))[:MOST_POINTS]]
    count = min(NEIGHBOURS, len(points) // 4)
    search = NearestNeighbors(n_neighbors=count).fit(points.numpy())
    neighbours = torch.from_numpy(search.kneighbors(return_distance=False))
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    best_loss, best_epoch = math.inf, 0
    for epoch in track(range(1, most_epochs + 1), "ivis", None, "epochs"):
        total = 0.0
        for anchors in torch.randperm(len(points)).split(BATCH_SIZE):
            near, far = draw_partners(anchors, neighbours)
            embedded = network(points[torch.cat([anchors, near, far])]).chunk(3)
            loss = nn.functional.triplet_margin_loss(*embedded, margin=MARGIN, swap=True)
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            total += loss.item() * len(anchors)
        if total < best_loss:
            best_loss, best_epoch = total, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    return epoch


def draw_partners(anchors: torch.Tensor, neighbours: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """For each anchor, one of its neighbours and one point that is neither a neighbour nor itself."""
    near = neighbours[anchors, torch.randint(neighbours.shape[1], anchors.shape)]
    far = anchors.clone()
    while (again := (far == anchors) | (neighbours[anchors] == far[:, None]).any(dim=1)).any():
        far[again] = torch.randint(len(neighbours), (int(again.sum()),))
    return near, far


def embed(network: nn.Sequential, vectors: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        return torch.cat([network(batch) for batch in torch.from_numpy(vectors).split(4096)]).numpy()
