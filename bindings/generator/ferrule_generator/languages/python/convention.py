"""How Python spells names, and which names it keeps for itself."""

from __future__ import annotations

from ...wrapping.conventions import Convention, name_set, snake, upper_snake, verbatim

CONVENTION = Convention(
    title="Python",
    function=snake,
    # The runtime matches keywords by name, so generated and dynamic calls spell them alike.
    parameter=verbatim,
    field=verbatim,
    enum_value=upper_snake,
    constant=upper_snake,
    setter="{}",
    keywords=name_set(
        """False None True and as assert async await break class continue def del elif else except
        finally for from global if import in is lambda nonlocal not or pass raise return try while
        with yield"""
    ),
    escape="{}_",
    members_differ_from_type=False,
    types_beside_functions=True,
    reserved_namespaces=name_set("ferrule ferrule_generator"),
    reserved_distributions=name_set("ferrule"),
    reserved_types=name_set(""),
    reserved_functions=name_set(""),
    reserved_parameters=name_set("self cls"),
    reserved_fields=name_set("mro self"),
    reserved_enum_values=name_set(""),
    reserved_members=name_set("close closed retain"),
    reserved_array_members=name_set(
        """cast contiguous copy device dtype item load ndim numpy read_only reshape save shape size
        strides tolist transpose writable zeros"""
    ),
)
