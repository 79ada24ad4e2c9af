/* nftables. Its library takes a millisecond to load, so only a VM that has rules loads it. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

struct nft_ctx;

/* The connection stays in the namespace that it was opened in. */
int nft_open(struct nft_ctx **ret_nft, struct fcvm_error *err);

/* Applies all of `commands` or none, and empties it. */
int nft_apply(struct nft_ctx *nft, struct fcvm_buffer *commands, struct fcvm_error *err);
void nft_close(struct nft_ctx *nft);
