"""Writes a .npy file without NumPy: npy.py FILE DESCR ORDER SHAPE VALUES, the last two as Python expressions."""

import math
import struct
import sys

path, descr, order, shape, expression = sys.argv[1:]
values = list(eval(expression, vars(math)))
code = {"f2": "e", "f4": "f", "f8": "d", "i4": "i", "i8": "q", "u2": "H"}[descr[1:]]
header = f"{{'descr': '{descr}', 'fortran_order': {order == 'F'}, 'shape': ({shape},), }}\n".encode()
with open(path, "wb") as file:
    file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header)
    file.write(struct.pack(f"{descr[0]}{len(values)}{code}", *values))
