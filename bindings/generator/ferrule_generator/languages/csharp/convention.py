"""How C# spells names, and which names it keeps for itself."""

from __future__ import annotations

from ...wrapping.conventions import Convention, camel, name_set, pascal

_OBJECT = name_set("Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString")

CONVENTION = Convention(
    title="C#",
    function=pascal,
    parameter=camel,
    field=pascal,
    enum_value=pascal,
    constant=pascal,
    setter="{}",
    keywords=name_set(
        """abstract as await base bool break byte case catch char checked class const continue
        decimal default delegate do double else enum event explicit extern false finally fixed float
        for foreach goto if implicit in int interface internal is lock long namespace new null
        object operator out override params private protected public readonly ref return sbyte
        sealed short sizeof stackalloc static string struct switch this throw true try typeof uint
        ulong unchecked unsafe ushort using virtual void volatile while"""
    ),
    escape="@{}",
    members_differ_from_type=True,
    types_beside_functions=False,
    reserved_namespaces=name_set("Ferrule System"),
    reserved_distributions=name_set("ferrule ferrule.onnx"),
    reserved_types=name_set(""),
    reserved_functions=_OBJECT | name_set("Main"),
    reserved_parameters=name_set(""),
    reserved_fields=_OBJECT | name_set("Clone Deconstruct Dispose EqualityContract PrintMembers"),
    reserved_enum_values=name_set(""),
    reserved_members=_OBJECT | name_set("Dispose IsClosed Retain TypeKey"),
    reserved_array_members=name_set(
        """Assign Cast Copy CopyFrom CopyTo Device DType Fill From GetEnumerator IsContiguous
        IsReadOnly Item Lease LeaseReadOnly Load Rank ReadOnly Reshape Save Scalar Shape Size
        Strides ToArray ToScalar Transpose Wrap Zeros"""
    ),
    # The compiler gives a record these members, and no member may have its type's name.
    reserved_records=name_set(
        "Deconstruct EqualityContract Equals GetHashCode PrintMembers ToString"
    ),
    protocols={
        "__len__": "Count",
        "__getitem__": "Item",
        "__setitem__": "Item",
        "__contains__": "Contains",
        "__iter__": "GetEnumerator",
        "__lt__": "CompareTo",
        "__call__": "Invoke",
    },
)
