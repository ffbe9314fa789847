"""BERT, DistilBERT, XLNet and RoBERTa with a classification head."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

from curate.errors import DataError
from curate.models.devices import choose_device
from curate.stages.reports.classifiers.base import Chosen, Classifier, Examples
from curate.stages.reports.classifiers.training import PAPER_EPOCHS, Schedule, Tokens, infer, seeded, train

PRETRAINED = {
    "bert": "google-bert/bert-base-uncased",
    "distilbert": "distilbert/distilbert-base-uncased",
    "xlnet": "xlnet/xlnet-base-cased",
    "roberta": "FacebookAI/roberta-base",
}
MAX_TOKENS = 128
BATCH_SIZE = 16
LEARNING_RATE = 5e-5
BUCKET_SIZE = 8


class Transformer(Classifier):
    def fit(self, training: Examples, validation: Examples, unlabelled: Sequence[str] = ()) -> Chosen:
        source = self.settings.pretrained or PRETRAINED[self.settings.model]
        schedule = Schedule(self.settings.epochs or PAPER_EPOCHS, BATCH_SIZE, LEARNING_RATE, warm_up=True)
        with seeded(self.settings.seed):
            try:
                self._open(source)
            except (OSError, ValueError) as error:
                raise DataError(
                    f"Could not load the pretrained model {source}: {str(error).splitlines()[0]} "
                    "Give --pretrained a Hub name or a folder that has safetensors weights."
                ) from error
            lessons, checks = ((self._encode(part.texts), part.targets) for part in (training, validation))
            progress = train(self.network, self._logits, lessons, checks, schedule)
        return {"pretrained": source, **progress}

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        return infer(self.network, self._logits, self._encode(texts)).softmax(1).numpy()

    def save(self, folder: Path) -> None:
        with _quietly():
            self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def load(self, folder: Path) -> None:
        self._open(str(folder))

    def _open(self, source: str) -> None:
        self.device = choose_device()
        # Otherwise a model without safetensors has the library ask the Hub to convert it, in a pull request.
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
        with _quietly():
            self.tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            self.network = AutoModelForSequenceClassification.from_pretrained(
                source,
                id2label=dict(enumerate(self.settings.classes)),
                ignore_mismatched_sizes=True,
                use_safetensors=True,
                trust_remote_code=False,
                dtype=torch.float32,
            ).to(self.device.name)

    def _encode(self, texts: Sequence[str]) -> Tokens:
        lowered = [" ".join(text.lower().split()) for text in texts]
        return self.tokenizer(lowered, truncation=True, max_length=MAX_TOKENS)["input_ids"] if lowered else []

    def _logits(self, tokens: Tokens) -> torch.Tensor:
        # A batch is drawn at random and only then padded in buckets of like length. Batches drawn by length
        # would be nearly pure, since normal reports are short.
        outputs = []
        with self.device.autocast():
            for start in range(0, len(tokens), BUCKET_SIZE):
                rows = tokens[start : start + BUCKET_SIZE]
                bucket = self.tokenizer.pad({"input_ids": rows}, return_tensors="pt")
                outputs.append(self.network(**bucket.to(self.device.name)).logits)
        return torch.cat(outputs).float()


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the library's report that the classification head is new, which it is meant to be."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
