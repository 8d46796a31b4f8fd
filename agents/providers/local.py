"""ONNX models that run in this process, fetched from Hugging Face the first time."""

import sys
import threading
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock

from agents.errors import ProviderError

TOKENIZER_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]


class LocalModel(ABC):
    def __init__(self, repository: str, file: str) -> None:
        """`repository` is a name on the hub, or the full path of a folder."""
        self.repository = repository
        self.file = file
        self.name = f"{repository}:{file}"
        self._loading = threading.Lock()
        self._model: Any = None

    @abstractmethod
    def load(self, **options: Any) -> Any:
        """Build the fastembed model, passing it the options."""

    @property
    def survives_fork(self) -> bool:
        """A fork leaves an ONNX session's threads behind. With one thread for a text, it starts none."""
        return settings.MODEL_THREADS == 1 and sys.platform == "linux"

    def loaded(self) -> Any:
        with self._loading:
            if self._model is None:
                folder = str(self.folder())
                try:
                    self._model = self.load(
                        cache_dir=folder, specific_model_path=folder, threads=settings.MODEL_THREADS
                    )
                except Exception as error:  # onnxruntime's errors share no base class
                    raise ProviderError(
                        f"Could not load {self.file} in {folder} ({error}). Check the model's settings; "
                        "if the folder is a damaged download, delete it.",
                        transient=False,
                    ) from error
        return self._model

    def folder(self) -> Path:
        """Once the model is here, the network is not asked again."""
        own = Path(self.repository).expanduser()
        if own.is_absolute():
            if not (own / self.file).is_file():
                raise ProviderError(f"There is no {self.file} in {own}. Check the model's settings.", transient=False)
            return own
        folder = settings.DOWNLOADS / "models" / self.repository.replace("/", "--")
        finished = folder / f"{self.file}.complete"
        if finished.exists():
            return folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / "download.lock"):
                if not finished.exists():
                    self._download(folder)
                    finished.touch()
        except Exception as error:  # the hub's client raises errors of many unrelated classes
            reason = str(error).strip().partition("\n")[0][:200]
            raise ProviderError(
                f"Could not download {self.repository} from huggingface.co ({reason}). Check the network and the "
                "model's name and start again, or set the model to the full path of a folder that holds it."
            ) from error
        return folder

    def _download(self, folder: Path) -> None:
        from huggingface_hub import snapshot_download

        print(f"Downloading the model {self.repository} (once)…", file=sys.stderr)
        # The pattern also takes the weights that large models keep beside the graph.
        snapshot_download(self.repository, local_dir=folder, allow_patterns=[*TOKENIZER_FILES, f"{self.file}*"])
        for needed in (self.file, "tokenizer.json", "tokenizer_config.json"):
            if not (folder / needed).is_file():
                raise FileNotFoundError(f"{needed} did not arrive")
