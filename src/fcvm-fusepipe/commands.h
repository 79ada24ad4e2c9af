#pragma once

#include "cli/command.h"

extern const struct cli_command serve_command, mount_command, seed_command, unpack_command;
