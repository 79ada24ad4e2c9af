#include <stdio.h>

#include "fcvm-net/mapping.h"
#include "text/proxy.h"
#include "text/resolver.h"
#include "unit.h"

static struct fcvm_error err;

/* The expected text is NULL for what must be refused. */
static const char *const mappings[][2] = {
	{ "80", "usual 0-0 80-80 tcp" },
	{ "8080:80/UDP", "usual 8080-8080 80-80 udp" },
	{ ":80", "usual 0-0 80-80 tcp" },
	{ "0:80", "usual 0-0 80-80 tcp" },
	{ "localhost:1:2", "usual 1-1 2-2 tcp" },
	{ "vm:8080:80", "own 8080-8080 80-80 tcp" },
	{ "vm::80-81", "own 0-0 80-81 tcp" },
	{ "0.0.0.0:10-12:20-22", "0.0.0.0 10-12 20-22 tcp" },
	{ "[::1]:8000-9000:80", "::1 8000-9000 80-80 tcp" },
	{ "::1:53:53/udp", "::1 53-53 53-53 udp" },
	{ "65535:65535", "usual 65535-65535 65535-65535 tcp" },
	{ "80:", NULL },
	{ "vm:80", NULL },
	{ "80:10-11", NULL },
	{ "-1", NULL },
	{ "[127.0.0.1]:1:1", NULL },
	{ "80/", NULL },
};

START_TEST(mappings_are_read)
{
	struct mapping mapping;
	char text[128];

	int r = mapping_parse(mappings[_i][0], &mapping, &err);

	ck_assert_int_eq(r, mappings[_i][1] ? 0 : -EINVAL);
	if (r != 0)
		return;
	struct fcvm_address_text given = fcvm_address_format(&mapping.address);

	snprintf(text, sizeof(text), "%s %u-%u %u-%u %s",
		 (const char *[]){ "usual", "own", given.text }[mapping.place], mapping.host.first,
		 mapping.host.last, mapping.guest.first, mapping.guest.last,
		 protocol_name(mapping.type));
	ck_assert_str_eq(text, mappings[_i][1]);
}
END_TEST

static const char *const destinations[][2] = {
	{ "192.0.2.1", "192.0.2.1 0-0" },
	{ "192.0.2.1:443", "192.0.2.1 443-443" },
	{ "10.1.255.3/17:80-90", "10.1.128.0/17 80-90" },
	{ "0.0.0.0/0:53", "0.0.0.0/0 53-53" },
	{ "2001:db8::1:443", "2001:db8::1:443 0-0" },
	{ "[2001:db8::1]:443", "2001:db8::1 443-443" },
	{ "2001:db8::1/32:443", "2001:db8::/32 443-443" },
	{ "[2001:db8::/32]:443", "2001:db8::/32 443-443" },
	{ "::/0", "::/0 0-0" },
	{ "PyPI.org.:443", "pypi.org 443-443" },
	{ "*.a_b.example:1-9", "*.a_b.example 1-9" },
	{ "*:443", "* 443-443" },
	{ "a*.example", NULL },
	{ "a..example", NULL },
	{ "0x7f.1", NULL },
	{ "https://example.com", NULL },
	{ ":80", NULL },
	{ "192.0.2.1:", NULL },
	{ "192.0.2.1/", NULL },
	{ "192.0.2", NULL },
	{ "::/129", NULL },
	{ "[", NULL },
};

START_TEST(destinations_are_read)
{
	struct fcvm_destination destination;
	char text[128];

	int r = fcvm_destination_parse(destinations[_i][0], &destination, &err);

	ck_assert_int_eq(r, destinations[_i][1] ? 0 : -EINVAL);
	snprintf(text, sizeof(text), "%s %u-%u",
		 *destination.name ? destination.name
				   : fcvm_address_format(&destination.network).text,
		 destination.ports.first, destination.ports.last);
	if (r == 0)
		ck_assert_str_eq(text, destinations[_i][1]);
}
END_TEST

/* What the guest gets, and the server that is opened for it. */
static const char *const proxies[][3] = {
	{ "http://127.0.0.1:3128", "http://10.0.2.2:3128", "10.0.2.2:3128" },
	{ "LOCALHOST:8080/", "10.0.2.2:8080/", "10.0.2.2:8080" },
	{ "socks5h://a@b:c/@[::1]", "socks5h://a@b:c/@[fd00::2]", "[fd00::2]:1080" },
	{ "http://0.0.0.0", "http://10.0.2.2", "10.0.2.2:80" },
	{ "https://192.0.2.8/", "https://192.0.2.8/", "192.0.2.8:443" },
	{ "http://localhost:x", "http://10.0.2.2:x", "10.0.2.2:0" },
	{ "http://localhost:secret@proxy.test", "http://localhost:secret@proxy.test", NULL },
	{ "http://127.0.0.1.test/", "http://127.0.0.1.test/", NULL },
	{ "http://[::1", "http://[::1", NULL },
	{ "http://127.0.0.2:3128", NULL, NULL },
};

START_TEST(proxies_are_rewritten)
{
	FCVM_CLEANUP(fcvm_proxy_free) struct fcvm_proxy proxy = { 0 };

	ck_assert_int_eq(fcvm_proxy_parse(proxies[_i][0], &proxy, &err),
			 proxies[_i][1] ? 0 : -EADDRNOTAVAIL);
	ck_assert_pstr_eq(proxy.url, proxies[_i][1]);
	struct fcvm_address_text server =
		fcvm_format_endpoint(fcvm_address_format(&proxy.address).text, proxy.port);

	ck_assert_pstr_eq(proxy.address.family ? server.text : NULL, proxies[_i][2]);
}
END_TEST

static const char *const resolvers[][2] = {
	{ "", "nameserver 10.0.2.3\n" },
	{ "nameserver 127.0.0.53\noptions edns0 trust-ad\nsearch .\n",
	  "nameserver 10.0.2.3\noptions edns0 trust-ad\n" },
	{ "nameserver\tfe80::1%eth0\r\n\r\n domain a\r\nsearch b c # d\r\n",
	  "nameserver fd00::3\nsearch b c\n" },
	{ "nameserver 192.0.2.1\nnameserver 127.0.0.1\n;nameserver 192.0.2.3\nnameserver 192.0.2.2",
	  "nameserver 10.0.2.3\nnameserver 192.0.2.2\n" },
	{ "nameserver\nnameserver x\n", "nameserver 10.0.2.3\n" },
};

START_TEST(resolvers_are_composed)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	fcvm_resolver_compose(&(struct fcvm_resolver){ 0 }, resolvers[_i][0], false, &text);
	ck_assert_str_eq(fcvm_buffer_text(&text), resolvers[_i][1]);
}
END_TEST

void add_network_tests(TCase *tests)
{
	tcase_add_loop_test(tests, mappings_are_read, 0, FCVM_COUNT(mappings));
	tcase_add_loop_test(tests, destinations_are_read, 0, FCVM_COUNT(destinations));
	tcase_add_loop_test(tests, proxies_are_rewritten, 0, FCVM_COUNT(proxies));
	tcase_add_loop_test(tests, resolvers_are_composed, 0, FCVM_COUNT(resolvers));
}
