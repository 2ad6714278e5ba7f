"""The specification's tables of types."""

from model import Scope, Type

_BASIC = {
    "float": "float", "double": "double", "longdouble": "long double",
    "char": "char", "schar": "signed char", "short": "short", "int": "int", "long": "long",
    "longlong": "long long", "uchar": "unsigned char", "ushort": "unsigned short",
    "uint": "unsigned int", "ulong": "unsigned long", "ulonglong": "unsigned long long",
}

# As on 64-bit Linux.
_TYPEDEFS = {
    "int8": "schar", "int16": "short", "int32": "int", "int64": "long", "ptrdiff": "long",
    "uint8": "uchar", "uint16": "ushort", "uint32": "uint", "uint64": "ulong", "size": "ulong",
}


def _type(name: str) -> Type:
    c_type = _BASIC.get(name, f"{name}_t")
    return Type(name, c_type, f"sizeof({c_type})", c_type, _BASIC.get(_TYPEDEFS.get(name, ""), ""),
                Scope.HOST if name == "longdouble" else ~Scope(0))


def types(names: str) -> tuple[Type, ...]:
    return tuple(_type(name) for name in names.split())


BITWISE = types("uint ulong ulonglong int32 int64 uint32 uint64")
INTEGER = BITWISE + types("int long longlong size ptrdiff")
EXTENDED = INTEGER + types("float double")
SYNC = INTEGER + types("short ushort")
RMA = SYNC + types("float double longdouble char schar uchar int8 int16 uint8 uint16")
BITWISE_REDUCIBLE = BITWISE + types("uchar ushort int8 int16 uint8 uint16 size")
COMPLEX = tuple(Type(f"complex{real[0]}", f"{real} _Complex", f"2 * sizeof({real})", f"Complex<{real}>")
                for real in ("float", "double"))
HALVES = (Type("half", "void", "2", "Half"), Type("bfloat16", "void", "2", "BFloat16"))
SIZED = tuple(Type(str(bits), "void", str(bits // 8)) for bits in (8, 16, 32, 64, 128))
MEM = (Type("mem", "void", "1"),)
