#include "nft.h"

#include <dlfcn.h>
#include <nftables/libnftables.h>
#include <string.h>
#include <sys/socket.h>

#include <linux/netlink.h>

#define LIBRARY "libnftables.so.1"

static void *library;

/* Every release of the library has each of those that are used here. */
#define LOADED(function) ((__typeof__(&(function)))dlsym(library, #function))

int nft_open(struct nft_ctx **ret_nft, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int trial = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER);

	/* The library would exit. */
	if (trial < 0)
		return fcvm_fail_errno(err, "reach the kernel's nftables");
	library = library ?: dlopen(LIBRARY, RTLD_LAZY);
	if (!library)
		return fcvm_fail(err, -ENOENT,
				 LIBRARY " is not installed; install the package libnftables1");
	*ret_nft = LOADED(nft_ctx_new)(NFT_CTX_DEFAULT);
	if (!*ret_nft || LOADED(nft_ctx_buffer_error)(*ret_nft) != 0)
		return fcvm_fail_memory(err);
	return 0;
}

int nft_apply(struct nft_ctx *nft, struct fcvm_buffer *commands, struct fcvm_error *err)
{
	const char *text = fcvm_buffer_text(commands);

	if (!text)
		return fcvm_fail_memory(err);
	int r = *text ? LOADED(nft_run_cmd_from_buffer)(nft, text) : 0;

	fcvm_buffer_free(commands);
	if (r == 0)
		return 0;
	const char *complaint = LOADED(nft_ctx_get_error_buffer)(nft) ?: "";

	return fcvm_fail(err, -EIO, "nftables refused the VM's rules: %.*s",
			 (int)strcspn(complaint, "\n"), complaint);
}

void nft_close(struct nft_ctx *nft)
{
	if (nft)
		LOADED(nft_ctx_free)(nft);
}
