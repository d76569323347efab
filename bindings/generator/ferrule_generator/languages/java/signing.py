"""Detached signatures, by the author's own gpg."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...support import tools
from ...support.errors import UserError
from ...support.files import scratch, write_tree

#: How a signature's name ends.
SUFFIX = ".asc"


@dataclass(frozen=True)
class Signer:
    """gpg, and the key that it is to use."""

    gpg: Path
    #: None for its default key.
    key: str | None

    @classmethod
    def chosen(cls, word: str) -> Signer | None:
        """What `--sign` means: `none`, `auto` for the default key if there is one, or a key."""
        gpg = tools.find("gpg")
        if word == "none" or (word == "auto" and not (gpg and _has_key(gpg))):
            return None
        if not gpg:
            raise UserError("--sign needs gpg, which was not found: install GnuPG")
        return cls(gpg, None if word == "auto" else word)

    def sign(self, data: bytes) -> bytes:
        """A signature in ASCII armour. gpg's agent asks for a passphrase, if it needs one."""
        user = [] if self.key is None else [f"--local-user={self.key}"]
        key = "its default key" if self.key is None else f"the key {self.key!r}"
        with scratch() as work:
            write_tree(work, {"file": data})
            command: list[str | Path] = [self.gpg, "--batch", *user, "--armor", "--detach-sign"]
            tools.run([*command, work / "file"], f"gpg cannot sign with {key}")
            return (work / f"file{SUFFIX}").read_bytes()


def verdict(file: Path) -> bool | None:
    """Whether the signature beside a file is good, or None if gpg or the public key is not here."""
    if not (gpg := tools.find("gpg")):
        return None
    options = ["--batch", "--no-auto-key-retrieve", "--status-fd=1", "--verify"]
    try:
        status = tools.run([gpg, *options, f"{file.absolute()}{SUFFIX}", file.absolute()], "")
    except UserError as error:
        status = str(error)
    return None if "[GNUPG:] NO_PUBKEY" in status else "[GNUPG:] GOODSIG" in status


def _has_key(gpg: Path) -> bool:
    listing = tools.run([gpg, "--batch", "--with-colons", "--list-secret-keys"], "gpg failed")
    rows = (line.split(":") for line in listing.splitlines())
    # A capital S means that the key can sign now, by itself or by a subkey.
    return any(row[0] == "sec" and "S" in row[11] for row in rows)
