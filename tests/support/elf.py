"""A minimal ELF reader, for the machine, symbols and instructions of compiled GPU code."""

import struct
from dataclasses import dataclass

EM_CUDA, EM_AMDGPU = 190, 224
SHT_SYMTAB = 2


@dataclass
class Elf:
    machine: int
    flags: int
    defined: set
    undefined: set
    text: bytes

    @classmethod
    def parse(cls, data):
        assert data[:4] == b"\x7fELF"
        machine, table, flags, count, names = struct.unpack_from("<18xH20xQI8xHH", data)
        sections = [struct.unpack_from("<II16xQQI", data, table + 64 * i) for i in range(count)]

        def string(section, offset):
            return data[sections[section][2] + offset :].partition(b"\0")[0].decode()

        elf = cls(machine, flags, set(), set(), b"")
        for name, kind, offset, size, link in sections:
            if string(names, name).startswith(".text"):
                elf.text += data[offset : offset + size]
            if kind == SHT_SYMTAB:
                for symbol, section in struct.iter_unpack("<I2xH16x", data[offset : offset + size]):
                    (elf.defined if section else elf.undefined).add(string(link, symbol))
        return elf

    def holds(self, constant):
        return struct.pack("<f", constant) in self.text
