*FCVM_BASE_DIR* chooses the store; see *fcvm-config*(5).
