"""Bidirectional LSTMs, with or without attention, from fastText or random embeddings."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_model, save_model
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from curate.stages.reports.classifiers.base import Chosen, Classifier, Examples
from curate.stages.reports.classifiers.fasttext import DIMENSIONS, word_vectors
from curate.stages.reports.classifiers.training import PAPER_EPOCHS, Schedule, Tokens, infer, seeded, train
from curate.stages.reports.lemmas import common_words, lemmatise, word_numbers

MAX_WORDS = 40
CELLS = 100
BATCH_SIZE = 32
LEARNING_RATE = 0.001


class Network(nn.Module):
    """Token 0 is padding, which reaches neither the final states nor the attention."""

    def __init__(self, words: int, classes: int, attention: bool) -> None:
        super().__init__()
        self.attention = attention
        self.embedding = nn.Embedding(words + 1, DIMENSIONS)
        nn.init.uniform_(self.embedding.weight, -0.01, 0.01)
        # Two plain LSTMs, because packed sequences miss PyTorch's fast CPU kernel.
        self.forwards = nn.LSTM(DIMENSIONS, CELLS, batch_first=True)
        self.backwards = nn.LSTM(DIMENSIONS, CELLS, batch_first=True)
        self.output = nn.Linear((4 if attention else 2) * CELLS, classes)

    def forward(self, tokens: Tokens) -> torch.Tensor:
        rows = [torch.tensor(row) for row in tokens]
        last = torch.tensor([len(row) - 1 for row in rows])
        ahead, _ = self.forwards(self.embedding(pad_sequence(rows, batch_first=True)))
        flipped = [row.flip(0) for row in rows]
        behind, _ = self.backwards(self.embedding(pad_sequence(flipped, batch_first=True)))
        report = torch.arange(len(rows))
        final = torch.cat([ahead[report, last], behind[report, last]], dim=1)
        if not self.attention:
            return self.output(final)
        words_left = last[:, None] - torch.arange(ahead.shape[1])
        states = torch.cat([ahead, behind[report[:, None], words_left.clamp(min=0)]], dim=2)
        scores = torch.einsum("rwc,rc->rw", states, final).masked_fill(words_left < 0, -torch.inf)
        context = torch.einsum("rw,rwc->rc", scores.softmax(1), states)
        return self.output(torch.cat([context, final], dim=1))


class BiLstm(Classifier):
    def fit(self, training: Examples, validation: Examples, unlabelled: Sequence[str] = ()) -> Chosen:
        settings = self.settings
        from_fasttext = settings.model.endswith("fasttext")
        documents = lemmatise([*training.texts, *(unlabelled if from_fasttext else ())], settings.language)
        with seeded(settings.seed):
            self._create(common_words(documents))
            if from_fasttext:
                vectors = word_vectors(documents, self.vocabulary, settings.seed)
                self.network.embedding.weight.data[1:] = torch.from_numpy(vectors)
            lessons, checks = ((self._encode(part.texts), part.targets) for part in (training, validation))
            schedule = Schedule(settings.epochs or PAPER_EPOCHS, BATCH_SIZE, LEARNING_RATE)
            progress = train(self.network, self.network, lessons, checks, schedule)
        return {"vocabulary": len(self.vocabulary), **progress}

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        return infer(self.network, self.network, self._encode(texts)).softmax(1).numpy()

    def save(self, folder: Path) -> None:
        (folder / "vocabulary.json").write_text(json.dumps(self.vocabulary))
        save_model(self.network, str(folder / "model.safetensors"))

    def load(self, folder: Path) -> None:
        with seeded(self.settings.seed):
            self._create(json.loads((folder / "vocabulary.json").read_bytes()))
        load_model(self.network, folder / "model.safetensors")

    def _create(self, vocabulary: list[str]) -> None:
        self.vocabulary, attention = vocabulary, "attention" in self.settings.model
        self.network = Network(len(vocabulary), len(self.settings.classes), attention)

    def _encode(self, texts: Sequence[str]) -> Tokens:
        documents = word_numbers(lemmatise(texts, self.settings.language), self.vocabulary)
        # A long report keeps its end, where the impression is.
        return [[number + 1 for number in document[-MAX_WORDS:]] or [0] for document in documents]
