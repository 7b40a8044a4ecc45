"""Compiles a function with JAX for a described GPU, which runs ptxas."""

import os

os.environ |= {
    "JAX_PLATFORMS": "cpu",
    "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1",
    "XLA_FLAGS": "--xla_gpu_autotune_level=0",
}
import jax
from digests import show
from jax.experimental import serialize_executable, topologies

AN_A100 = {
    "threads_per_block_limit": 1024,
    "threads_per_warp": 32,
    "threads_per_core_limit": 2048,
    "shared_memory_per_block": 49152,
    "shared_memory_per_block_optin": 166912,
    "shared_memory_per_core": 167936,
    "registers_per_block_limit": 65536,
    "registers_per_core_limit": 65536,
    "core_count": 108,
    "fpus_per_core": 64,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 65535,
    "block_dim_limit_z": 65535,
    "memory_bandwidth": 2 * 10**12,
    "l2_cache_size": 40 << 20,
    "device_memory_size": 80 << 30,
    "clock_rate_ghz": 1.41,
    "cuda_compute_capability": "{ major: 8 }",
}
fields = " ".join(f"{name}: {value}" for name, value in AN_A100.items())
description = f'platform_name: "CUDA" gpu_device_info {{ {fields} }}'
jax.devices()  # loads the plug-in
topology = topologies.get_topology_desc("a100", "cuda", target_config=description, topology="1x1x1")
placement = jax.sharding.SingleDeviceSharding(topology.devices[0])
rows = jax.ShapeDtypeStruct((64, 1000), "float32", sharding=placement)
compiled = jax.jit(lambda x: jax.nn.softmax(x.cumsum(axis=1))).lower(rows).compile()
saved = serialize_executable.serialize(compiled)[0]
assert b"\x7fELF" in saved  # the cubin, which is compressed along with the rest
show(saved)
