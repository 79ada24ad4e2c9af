#include "authority.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "core/lock.h"
#include "secrets.h"

#define CURVE SN_X9_62_prime256v1
#define POINT_SIZE 65
#define SERIAL_BITS 127

/* A guest's clock may be anything, and a snapshot may be kept for any time. */
#define NOT_BEFORE "700101000000Z"
#define NOT_AFTER "99991231235959Z"

#define MAX_KEPT 64

struct extension {
	int kind;
	const char *value;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *seed_digits;
static EVP_PKEY *own_key, *servers_key;
static X509 *own;

static struct {
	char name[FCVM_MAX_HOST_LENGTH + 1];
	X509 *certificate;
} kept[MAX_KEPT];
static size_t issued_count;

static EVP_PKEY *import_key(const BIGNUM *secret, const uint8_t point[POINT_SIZE])
{
	EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
	OSSL_PARAM_BLD *parts = OSSL_PARAM_BLD_new();
	OSSL_PARAM *all = NULL;
	EVP_PKEY *key = NULL;

	if (maker && parts &&
	    OSSL_PARAM_BLD_push_utf8_string(parts, OSSL_PKEY_PARAM_GROUP_NAME, CURVE, 0) &&
	    OSSL_PARAM_BLD_push_BN(parts, OSSL_PKEY_PARAM_PRIV_KEY, secret) &&
	    OSSL_PARAM_BLD_push_octet_string(parts, OSSL_PKEY_PARAM_PUB_KEY, point, POINT_SIZE) &&
	    (all = OSSL_PARAM_BLD_to_param(parts)) && EVP_PKEY_fromdata_init(maker) > 0)
		EVP_PKEY_fromdata(maker, &key, EVP_PKEY_KEYPAIR, all);
	OSSL_PARAM_free(all);
	OSSL_PARAM_BLD_free(parts);
	EVP_PKEY_CTX_free(maker);
	return key;
}

static EVP_PKEY *derive_key(const char *digits)
{
	EC_GROUP *curve = EC_GROUP_new_by_curve_name(OBJ_sn2nid(CURVE));
	EC_POINT *point = curve ? EC_POINT_new(curve) : NULL;
	uint8_t bytes[POINT_SIZE];
	BIGNUM *secret = NULL;
	EVP_PKEY *key = NULL;

	/* Without its top bit, the number is below the curve's order. */
	if (point && BN_hex2bn(&secret, digits) > 0 &&
	    (BN_num_bits(secret) < 256 || BN_mask_bits(secret, 255)) &&
	    EC_POINT_mul(curve, point, secret, NULL, NULL, NULL) &&
	    EC_POINT_point2oct(curve, point, POINT_CONVERSION_UNCOMPRESSED, bytes, sizeof(bytes),
			       NULL) == sizeof(bytes))
		key = import_key(secret, bytes);
	BN_clear_free(secret);
	EC_POINT_free(point);
	EC_GROUP_free(curve);
	return key;
}

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
	X509V3_CTX context = { 0 };
	bool is_done = true;

	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	for (; extensions->kind && is_done; extensions++) {
		X509_EXTENSION *made =
			extensions->value ? X509V3_EXT_conf_nid(NULL, &context, extensions->kind,
								extensions->value)
					  : NULL;

		is_done = made && X509_add_ext(certificate, made, -1);
		X509_EXTENSION_free(made);
	}
	return is_done;
}

/* With no `issuer`, it is its own. */
static X509 *issue(const char *title, EVP_PKEY *key, X509 *issuer,
		   const struct extension *extensions)
{
	X509 *made = X509_new();
	BIGNUM *serial = BN_new();
	bool is_done =
		made && serial && key && X509_set_version(made, X509_VERSION_3) &&
		BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
		BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(made)) &&
		ASN1_TIME_set_string(X509_getm_notBefore(made), NOT_BEFORE) &&
		ASN1_TIME_set_string(X509_getm_notAfter(made), NOT_AFTER) &&
		X509_NAME_add_entry_by_NID(X509_get_subject_name(made), NID_organizationName,
					   MBSTRING_ASC, (const uint8_t *)title, -1, -1, 0) &&
		X509_set_issuer_name(made, X509_get_subject_name(issuer ?: made)) &&
		X509_set_pubkey(made, key) && add_extensions(made, issuer ?: made, extensions) &&
		X509_sign(made, own_key, EVP_sha256()) > 0;

	BN_free(serial);
	if (!is_done)
		X509_free(FCVM_TAKE(made));
	return made;
}

/* It is made when first needed, so that a clone's start does not wait for it. */
static bool make_own(void)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer limits = { 0 };
	FCVM_AUTO_LIST struct fcvm_list domains = { 0 };

	if (own)
		return true;
	secrets_list_domains(&domains);
	fcvm_buffer_append_text(&limits, "critical,excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:::/::");
	for (size_t i = 0; i < domains.count; i++)
		fcvm_buffer_printf(&limits, ",permitted;DNS:%s", domains.items[i]);
	own_key = own_key ?: derive_key(seed_digits);
	if (domains.count > 0 && !domains.failed)
		own = issue("fcvm authority of one VM", own_key, NULL,
			    (const struct extension[]){
				    { NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
				    { NID_key_usage, "critical,keyCertSign,cRLSign" },
				    { NID_subject_key_identifier, "hash" },
				    { NID_name_constraints, fcvm_buffer_text(&limits) },
				    { 0 } });
	return own;
}

void authority_set_seed(const char *seed)
{
	seed_digits = seed;
}

char *authority_describe(void)
{
	FCVM_LOCK(&lock);
	BIO *text = BIO_new(BIO_s_mem());
	char *bytes = NULL, *copy = NULL;

	if (text && make_own() && PEM_write_bio_X509(text, own)) {
		size_t size = (size_t)BIO_get_mem_data(text, &bytes);

		copy = strndup(bytes, size);
	}
	BIO_free(text);
	return copy;
}

static X509 *find_or_issue(const char *name)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer names = { 0 };

	for (size_t i = 0; i < MIN(issued_count, MAX_KEPT); i++)
		if (kept[i].certificate && strcmp(kept[i].name, name) == 0)
			return kept[i].certificate;
	__auto_type slot = &kept[issued_count++ % MAX_KEPT];

	fcvm_buffer_printf(&names, "DNS:%s", name);
	snprintf(slot->name, sizeof(slot->name), "%s", name);
	X509_free(slot->certificate);
	servers_key = servers_key ?: EVP_EC_gen(CURVE);
	slot->certificate = issue(
		"fcvm", servers_key, own,
		(const struct extension[]){ { NID_basic_constraints, "critical,CA:FALSE" },
					    { NID_key_usage, "critical,digitalSignature" },
					    { NID_ext_key_usage, "serverAuth" },
					    { NID_authority_key_identifier, "keyid:always" },
					    { NID_subject_alt_name, fcvm_buffer_text(&names) },
					    { 0 } });
	return slot->certificate;
}

bool authority_vouch(SSL *server, const char *name)
{
	FCVM_LOCK(&lock);
	X509 *certificate = make_own() ? find_or_issue(name) : NULL;

	return certificate && SSL_use_cert_and_key(server, certificate, servers_key, NULL, 1) == 1;
}
