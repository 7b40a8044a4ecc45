repo:
  namespace: warmjit
  api: v2.0
