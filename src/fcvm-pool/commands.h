#pragma once

#include "cli/command.h"

extern const struct cli_command serve_command, pods_command, claim_command;
