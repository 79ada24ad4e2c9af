name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  readme:
    name: The README's two commands
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # An ACL would be lost whenever udev looks at the device again.
      - name: Let this user open /dev/kvm
        run: |
          echo "KERNEL==\"kvm\", OWNER=\"$USER\"" | sudo tee /etc/udev/rules.d/99-kvm.rules
          sudo udevadm control --reload-rules
          sudo udevadm trigger --settle --name-match=kvm
      - run: scripts/quickstart
      # Otherwise a fall back to emulation would pass unnoticed.
      - name: Check that VMs run on Firecracker with KVM
        run: |
          build/prefix/bin/fcvm doctor
          test "$(build/prefix/bin/fcvm-ctl config vmm)" = firecracker
          test "$(build/prefix/bin/fcvm-ctl config accelerator)" = kvm
          echo "FCVM_FIRECRACKER_BIN=$(build/prefix/bin/fcvm-ctl config firecracker)" >>"$GITHUB_ENV"
      - run: scripts/test
