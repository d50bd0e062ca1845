"""Create or update a Space, with a private bucket for its study's answers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import huggingface_hub as hf
from huggingface_hub import errors as hf_errors

from phomp import __version__
from phomp.core.errors import PhompError, excerpt
from phomp.core.progress import Progress, silent
from phomp.hosting.shipped import is_shipped
from phomp.hosting.upload import COMPLETION_CODE, ITEMS_FILE, SECRET, STUDY_FILE, Upload

_HARDWARE = {"zerogpu": hf.SpaceHardware.ZERO_A10G, "cpu": hf.SpaceHardware.CPU_BASIC}
_NAME = re.compile(r"(?!.*(--|\.\.))\w[\w.-]{0,95}/\w([\w.-]{0,89}\w)?", re.ASCII)
_FILES_OF_A_NEW_SPACE = {".gitattributes", "README.md"}


@dataclass(frozen=True)
class Target:
    """What is None stays as the Space has it; a new one gets ZeroGPU and the bucket SPACE-data."""

    space: str
    bucket: str | None = None
    hardware: str | None = None
    replace_secret: bool = False

    def __post_init__(self) -> None:
        for name in (self.space, self.bucket):
            if name is not None and not _NAME.fullmatch(name):
                raise PhompError(f"{excerpt(name)} is not a Hub name. Write it as owner/name.")


@dataclass(frozen=True)
class _Space:
    """A Space as it was found."""

    exists: bool = False
    files: set[str] = field(default_factory=set)
    secrets: set[str] = field(default_factory=set)
    variables: dict[str, str] = field(default_factory=dict)
    volumes: list[hf.Volume] = field(default_factory=list)

    @property
    def durable_folder(self) -> str:
        return self.variables.get("PHOMP_DURABLE") or "/data"

    @property
    def storage(self) -> hf.Volume | None:
        folder = PurePosixPath(self.durable_folder)
        return next((each for each in self.volumes if folder.is_relative_to(each.mount_path)), None)


def deploy(upload: Upload, target: Target, progress: Progress = silent) -> list[str]:
    """Gives notes for the owner. Every refusal comes before the first change."""
    if not hf.get_token():
        raise PhompError("Deploying needs a Hub token that may write. First run: hf auth login")
    api, name = hf.HfApi(), target.space
    with _hub_errors():
        progress(f"Looking up {name}", None)
        space = _find(api, name)
        bucket = _choose_bucket(space, target)
        if not _has_private_bucket(api, bucket):
            api.create_bucket(bucket, private=True)
        if not space.exists:
            hardware = _HARDWARE[target.hardware or "zerogpu"]
            api.create_repo(name, repo_type="space", space_sdk="gradio", space_hardware=hardware)
        elif target.hardware:
            api.request_space_hardware(name, _HARDWARE[target.hardware])

        progress(f"Uploading {len(upload.files)} files", None)
        _commit(api, name, space, upload)
        # Only now, or a failed upload would leave the running study with the next one's code.
        notes = _set_secrets(api, space, upload, target)
        if not space.storage:  # the call replaces all volumes
            volume = hf.Volume(type="bucket", source=bucket, mount_path=space.durable_folder)
            api.set_space_volumes(name, [*space.volumes, volume])
        # A study opens once it has a durable folder, so that comes last.
        variables = {"PHOMP_STUDY": STUDY_FILE} if STUDY_FILE in upload.files else {}
        for key, value in (variables | {"PHOMP_DURABLE": space.durable_folder}).items():
            if space.variables.get(key) != value:
                api.add_space_variable(name, key, value)
    return [*notes, f"Answers go to the private bucket {bucket}."]


def _find(api: hf.HfApi, name: str) -> _Space:
    try:
        info = api.space_info(name, timeout=20)
    except hf_errors.RepositoryNotFoundError:
        return _Space()
    files = set(api.list_repo_files(name, repo_type="space"))
    is_blank = info.sdk == "gradio" and files <= _FILES_OF_A_NEW_SPACE
    if not is_blank and "phomp/__init__.py" not in files:
        raise PhompError(f"The Space {name} holds another app. Choose another name.")
    variables = {key: each.value for key, each in api.get_space_variables(name).items()}
    volumes = (info.runtime.volumes if info.runtime else None) or []
    return _Space(True, files, set(api.get_space_secrets(name)), variables, volumes)


def _choose_bucket(space: _Space, target: Target) -> str:
    if not (storage := space.storage):
        return target.bucket or f"{target.space}-data"
    if storage.type != "bucket" or storage.read_only:
        raise PhompError(
            f"{target.space} cannot write answers to {storage.source}, which it has at "
            f"{storage.mount_path}. Unmount that in the Space's settings."
        )
    if target.bucket not in (None, storage.source):
        raise PhompError(
            f"{target.space} keeps its answers in {storage.source}. Leave out --bucket, "
            "or first unmount that bucket in the Space's settings."
        )
    return storage.source


def _has_private_bucket(api: hf.HfApi, bucket: str) -> bool:
    try:
        is_private = api.bucket_info(bucket).private
    except hf_errors.BucketNotFoundError:
        return False
    if not is_private:
        raise PhompError(
            f"The bucket {bucket} is public, so anyone could read the answers. "
            "Make it private, or name another with --bucket."
        )
    return True


def _set_secrets(api: hf.HfApi, space: _Space, upload: Upload, target: Target) -> list[str]:
    notes = []
    for key in (SECRET, COMPLETION_CODE):
        is_protected = key == SECRET and key in space.secrets and not target.replace_secret
        if key in upload.secrets and not is_protected:
            api.add_space_secret(target.space, key, upload.secrets[key])
            notes.append(f"Set the secret {key}.")
        elif key == COMPLETION_CODE and key in space.secrets and STUDY_FILE in upload.files:
            api.delete_space_secret(target.space, key)
            notes.append(f"Removed the secret {key}, as this study has none.")
        elif key in space.secrets:
            advice = " --replace-secret sends yours." if key in upload.secrets else ""
            notes.append(f"Kept the Space's {key}.{advice}")
        elif key == SECRET:
            notes.append(f"There is no results page: set {SECRET}, and deploy again.")
    return notes


def _commit(api: hf.HfApi, name: str, space: _Space, upload: Upload) -> None:
    """The owner's own files stay, and so does the study unless another is sent."""
    replaced = {ITEMS_FILE} if STUDY_FILE in upload.files else set()
    stale = [
        hf.CommitOperationDelete(file)
        for file in sorted(space.files - set(upload.files))
        if is_shipped(file) or file in replaced
    ]
    added = [hf.CommitOperationAdd(file, content) for file, content in upload.files.items()]
    message = f"Deploy phomp {__version__}"
    api.create_commit(name, [*stale, *added], commit_message=message, repo_type="space")


@contextmanager
def _hub_errors() -> Iterator[None]:
    try:
        yield
    except hf_errors.HfHubHTTPError as error:
        status = error.response.status_code
        rights = "Check the owner's name, and that the token of hf auth login may write there."
        plan = "A free account has only --hardware zerogpu."
        advice = {401: rights, 402: plan, 403: rights}.get(status, "Deploying again is safe.")
        reason = excerpt(error.server_message or error.response.reason_phrase, 300)
        raise PhompError(f"The Hub answered {status}, {reason}. {advice}") from error
    except (OSError, hf_errors.HTTPError) as error:
        raise PhompError("The Hub cannot be reached. Connect, and deploy again.") from error
