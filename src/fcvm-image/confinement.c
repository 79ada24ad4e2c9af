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

/* Returns the capabilities that root needs to read it. `path` may be NULL. */
static uint64_t add_certificate(struct fcvm_view *view, const char *path)
{
	fcvm_view_add(view, AT_FDCWD, path, FCVM_MAY_READ);
	return path ? FCVM_CAP(DAC_OVERRIDE) : 0;
}

static int confine_with_network(const struct fcvm_store *store, struct fcvm_view *view,
				const struct registry *registries, size_t count,
				struct fcvm_error *err)
{
	uint64_t capabilities = fcvm_store_capabilities(store);
	bool has_local_name = false;

	capabilities |= add_certificate(view, fcvm_getenv("SSL_CERT_FILE"));
	capabilities |= add_certificate(view, fcvm_getenv("SSL_CERT_DIR"));
	for (size_t i = 0; i < count; i++) {
		capabilities |= add_certificate(view, registries[i].trust.certificate);
		capabilities |= add_certificate(view, registries[i].trust.key);
		has_local_name |= is_local_name(registries[i].source.reference.registry);
	}
	/* Where openSUSE's authorities are. */
	fcvm_view_add(view, AT_FDCWD, "/var/lib/ca-certificates", FCVM_MAY_READ);
	return fcvm_confine(view, has_local_name ? &fcvm_filter_local_puller : &fcvm_filter_puller,
			    capabilities, err);
}

int confine_for_registries(const struct fcvm_store *store, const struct registry *registries,
			   size_t count, struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = open_view(store);

	return confine_with_network(store, &view, registries, count, err);
}

int confine_fetcher(const struct fcvm_store *store, int snapshot_fd, int home_fd,
		    const struct remote *remote, struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);

	fcvm_view_add(&view, snapshot_fd, "", FCVM_MAY_READ | FCVM_MAY(REMOVE_DIR));
	fcvm_view_add(&view, home_fd, "", FCVM_MAY(REMOVE_FILE));
	fcvm_view_add_system(&view);
	return confine_with_network(store, &view, remote->registries, remote->count, err);
}
