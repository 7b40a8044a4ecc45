# Declares this folder as a Spack package repository.
repo:
  namespace: warmjit
  api: v2.0
