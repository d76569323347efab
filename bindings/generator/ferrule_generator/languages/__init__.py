"""A folder for each language, and the one list of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..signature import description as d
from ..support.errors import UserError
from ..wrapping import overloads, ownership
from ..wrapping.naming import name_module
from ..wrapping.package import NAME_OPTIONS, Address, Names, Package
from .csharp import CSharp
from .java import Java
from .language import Language, Option
from .python import Python

#: Every language, by the name that `--lang` takes.
LANGUAGES: Mapping[str, Language] = {each.name: each for each in (Python(), Java(), CSharp())}


def name_options() -> dict[str, str]:
    """Every option that names something, with its help."""
    own = (item for each in LANGUAGES.values() for item in each.name_options.items())
    return NAME_OPTIONS | dict(own)


def own_options() -> dict[str, Option]:
    """Every other option that belongs to one language."""
    return dict(item for each in LANGUAGES.values() for item in each.options.items())


def name_packages(
    module: d.Module,
    chosen: Mapping[str, str] | None = None,
    version: str = "0.1.0",
    required: Sequence[Mapping[str, Package]] = (),
) -> dict[str, Package]:
    """Names a module in each language, and refuses one that any of them cannot express.

    `chosen` has the names that the user gave, by their options. `required` has other modules'
    packages, as this function gave them.
    """
    if module.is_model and not any(each.name == "run" for each in module.functions):
        raise UserError(f"{module.name} says that it is a model, but has no function 'run'.")
    names = Names(module, chosen or {})

    def package(language: Language) -> Package:
        address, others = language.address(names), tuple(each[language.name] for each in required)
        return _package(module, language, address, names.class_name, version, names.payload, others)

    return {name: package(each) for name, each in LANGUAGES.items()}


def name_operators(module: d.Module, language: Language, version: str) -> Package:
    """Names the ONNX plug-in's eager operators."""
    return _package(module, language, language.operators, "Ops", version, "libferrule_onnx.so")


def require_importable(packages: Mapping[str, Package], languages: Iterable[Language]) -> None:
    """Refuses a package that a program in one of some languages could not import."""
    for language in languages:
        if obstacle := language.obstacle(packages[language.name]):
            raise UserError(obstacle)


def _package(
    module: d.Module,
    language: Language,
    address: Address,
    class_name: str,
    version: str,
    payload: str,
    requires: tuple[Package, ...] = (),
) -> Package:
    overloads.check(module, language.title, language.ambiguity)
    module = replace(ownership.documented(module), requires=tuple(each.module for each in requires))
    named = name_module(module, language.convention, class_name)
    names = (address.namespace, class_name, address.distribution)
    return Package(named, *names, version, payload, requires=requires)
