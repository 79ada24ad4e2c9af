#include "confinement.h"

#include <fcntl.h>
#include <string.h>

#include "store/rights.h"
#include "text/env.h"
#include "text/parse.h"

/* The names are at the store's top, and Landlock cannot leave out what lies beneath that. */
static struct fcvm_view open_view(const struct fcvm_store *store)
{
	struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);

	fcvm_view_add(&view, store->fd, "", FCVM_MAY_MANAGE);
	fcvm_view_add_system(&view);
	return view;
}

int confine_for_archive(const struct fcvm_store *store, const char *path, struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = open_view(store);

	fcvm_view_add(&view, AT_FDCWD, path, FCVM_MAY_READ);
	/* Root may be loading a user's files. */
	return fcvm_confine(&view, &fcvm_filter_loader,
			    FCVM_CAP(DAC_OVERRIDE) | fcvm_store_capabilities(store), err);
}

static bool is_local_name(const char *registry)
{
	const char *domain = strrchr(registry, '.');

	return domain && (strcmp(domain, ".local") == 0 || fcvm_after_prefix(domain, ".local:"));
}

int confine_for_registry(const struct fcvm_store *store, const struct registry *registry,
			 struct fcvm_error *err)
{
	const char *const named[] = { fcvm_getenv("SSL_CERT_FILE"), fcvm_getenv("SSL_CERT_DIR"),
				      registry->trust.certificate, registry->trust.key };
	FCVM_AUTO_VIEW struct fcvm_view view = open_view(store);
	uint64_t capabilities = fcvm_store_capabilities(store);

	for (size_t i = 0; i < FCVM_COUNT(named); i++) {
		fcvm_view_add(&view, AT_FDCWD, named[i], FCVM_MAY_READ);
		capabilities |= named[i] ? FCVM_CAP(DAC_OVERRIDE) : 0;
	}
	/* Where openSUSE's authorities are. */
	fcvm_view_add(&view, AT_FDCWD, "/var/lib/ca-certificates", FCVM_MAY_READ);
	return fcvm_confine(&view,
			    is_local_name(registry->reference.registry) ? &fcvm_filter_local_puller
									: &fcvm_filter_puller,
			    capabilities, err);
}
