"""The runtime that a standalone package has inside it, or shares with the one that it requires."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass

from ..native.renaming import Renaming
from ..support.errors import UserError
from ..wrapping.package import Package


@dataclass(frozen=True)
class PrivateRuntime:
    """Its names follow from its holder's, so stored values and dependents outlast a release."""

    #: The package that has it inside.
    holder: Package
    #: Whether that is the package being made.
    is_inside: bool
    renaming: Renaming

    @classmethod
    def of(cls, package: Package, language: str) -> PrivateRuntime:
        """The runtime for a package in the language of that name."""
        holder = _holder(package)
        module = holder.module
        named = (*module.types, *module.exceptions, *(e for e in module.functions if not e.owner))
        if "ferrule" in {holder.class_name.lower(), *(each.identifier.lower() for each in named)}:
            raise UserError(
                f"a standalone package keeps the name 'ferrule' for its runtime, "
                f"but {module.name} uses it"
            )
        identity = f"{language} {holder.distribution} {holder.namespace}"
        digest = hashlib.sha256(identity.encode()).hexdigest()[:10]
        hint = re.sub(r"\W", "_", holder.namespace.lower())[-24:]
        return cls(holder, holder is package, Renaming(f"{hint}-{digest}", f"_{digest}"))


def _holder(package: Package) -> Package:
    """An object cannot pass between runtimes, so packages that share classes share one."""
    holders = [each for each in package.requires if not _uses_another(each)]
    if len(holders) > 1:
        first, second = (each.module.name for each in holders[:2])
        raise UserError(
            f"{first} and {second} are standalone, and each has its own runtime, so "
            f"{package.module.name} cannot use the classes of both: pack all three without "
            "--standalone, or make one module of two"
        )
    return holders[0] if holders else package


def _uses_another(package: Package) -> bool:
    return any(package.home(each.key) for each in package.module.classes if each.external)
