"""How Java spells names, and which names it keeps for itself."""

from __future__ import annotations

from ...wrapping.conventions import Convention, camel, name_set, upper_snake

_OBJECT = name_set("clone equals finalize getClass hashCode notify notifyAll toString wait")

CONVENTION = Convention(
    title="Java",
    function=camel,
    parameter=camel,
    field=camel,
    enum_value=upper_snake,
    constant=upper_snake,
    setter="set_{}",
    keywords=name_set(
        """abstract assert boolean break byte case catch char class const continue default do double
        else enum extends false final finally float for goto if implements import instanceof int
        interface long native new null package private protected public return short static strictfp
        super switch synchronized this throw throws transient true try void volatile while yield"""
    ),
    escape="{}_",
    members_differ_from_type=False,
    types_beside_functions=False,
    reserved_namespaces=name_set("dev.ferrule java"),
    reserved_distributions=name_set("dev.ferrule ferrule"),
    reserved_types=name_set(""),
    reserved_functions=_OBJECT,
    # A variable of one of these names would hide the package in a qualified name.
    reserved_parameters=name_set("dev java"),
    reserved_fields=_OBJECT | name_set("dev java"),
    reserved_options=name_set("builder toBuilder"),
    reserved_enum_values=name_set(""),
    reserved_members=_OBJECT | name_set("close isClosed retain"),
    protocols={
        "__len__": "size",
        "__getitem__": "get",
        "__setitem__": "set",
        "__contains__": "contains",
        "__iter__": "iterator",
        "__lt__": "compareTo",
        "__add__": "plus",
        "__sub__": "minus",
        "__mul__": "times",
        "__truediv__": "div",
        "__floordiv__": "floorDiv",
        "__neg__": "negate",
        "__call__": "call",
    },
    companions={"iterator": name_set("forEach spliterator")},
    reserved_array_members=name_set(
        """asArray asByteBuffer cast copy copyOf copyTo data device dtype elements get
        forEachElement forEachScalar getBoolean getByte getDouble getFloat getInt getLong getObject
        getShort isContiguous isReadOnly load loadMapped ofShape rank read readOnly reshape save
        scalarOf scalars set setBoolean setByte setDouble setFloat setInt setLong setObject setShort
        shape size slice toArray toNested transpose vectorOf wrap write zeros"""
    ),
)
