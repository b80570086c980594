#!/bin/sh
# Builds the translated sources into the folder `build` beside them. Set CC, CXX, FC or NVCC to choose a compiler.
set -e
cd "$(dirname "$0")/.."
CC=${CC:-gcc} CXX=${CXX:-g++} FC=${FC:-gfortran}
NVCC=${NVCC:-${CUDACXX:-${CUDA_HOME:+$CUDA_HOME/bin/}nvcc}}
NVCCFLAGS="{{ nvcc_flags }}"
mkdir -p build
{% for compile in compiles %}
{{ compile }}
{%- endfor %}

# NVIDIA's PyPI packages keep their libraries where nvcc does not look.
$NVCC $NVCCFLAGS -L "$(dirname "$(command -v "$NVCC")")/../lib" -o build/{{ program }} \
  {{ objects }} \
  {{ libraries }}
echo "Built $PWD/build/"{{ program }}

