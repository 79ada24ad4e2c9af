#include "text/resolver.h"

#include <ctype.h>
#include <string.h>

#include "core/addresses.h"
#include "text/address.h"
#include "text/parse.h"

#define MAX_WORD_LENGTH 253
#define BLANKS " \t"

/* The first of each family has a stand-in, which works wherever the host's own does. */
static void add_server(const char *text, bool has_stand_in[2], struct fcvm_list *servers)
{
	FCVM_AUTO_FREE char *unscoped = strndup(text, strcspn(text, "%"));
	struct fcvm_address address;
	struct fcvm_error ignored;

	if (!unscoped || fcvm_address_parse(unscoped, &address, &ignored) < 0)
		return;
	bool is_ipv6 = address.family == AF_INET6;

	if (!has_stand_in[is_ipv6])
		fcvm_list_add(servers, is_ipv6 ? FCVM_RESOLVER_IPV6 : FCVM_RESOLVER_IPV4);
	else if (!fcvm_address_is_loopback(&address) && !strchr(text, '%'))
		fcvm_list_add(servers, text);
	has_stand_in[is_ipv6] = true;
}

static void read_line(char *line, bool has_stand_in[2], struct fcvm_resolver *found)
{
	char *rest;

	line[strcspn(line, "#;")] = '\0';
	const char *keyword = strtok_r(line, BLANKS, &rest) ?: "";
	const char *word = *keyword ? strtok_r(NULL, BLANKS, &rest) : NULL;
	bool is_search = strcmp(keyword, "search") == 0 || strcmp(keyword, "domain") == 0;

	if (word && strcmp(keyword, "nameserver") == 0)
		add_server(word, has_stand_in, &found->servers);
	if (is_search)
		fcvm_list_free(&found->search);
	for (; word && (is_search || strcmp(keyword, "options") == 0);
	     word = strtok_r(NULL, BLANKS, &rest))
		fcvm_list_add(is_search ? &found->search : &found->options, word);
}

static const struct fcvm_list *either(const struct fcvm_list *first, const struct fcvm_list *second)
{
	return first->count > 0 ? first : second;
}

static void write_line(const char *keyword, const struct fcvm_list *words, struct fcvm_buffer *out)
{
	/* A lone dot is how Docker's users ask for none. */
	if (words->count == 0 || (words->count == 1 && strcmp(words->items[0], ".") == 0))
		return;
	fcvm_buffer_append_text(out, keyword);
	for (size_t i = 0; i < words->count; i++)
		fcvm_buffer_printf(out, " %s", words->items[i]);
	fcvm_buffer_append_text(out, "\n");
}

static bool sets_ndots(const struct fcvm_list *options)
{
	for (size_t i = 0; i < options->count; i++)
		if (fcvm_after_prefix(options->items[i], "ndots:"))
			return true;
	return false;
}

void fcvm_resolver_compose(const struct fcvm_resolver *chosen, const char *hosts_own,
			   bool has_members, struct fcvm_buffer *out)
{
	FCVM_CLEANUP(fcvm_resolver_free) struct fcvm_resolver found = { 0 };
	FCVM_AUTO_FREE char *text = strdup(hosts_own);
	bool has_stand_in[2] = { false, false };

	for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));)
		read_line(line, has_stand_in, &found);
	if (found.servers.count == 0)
		fcvm_list_add(&found.servers, FCVM_RESOLVER_IPV4);

	const struct fcvm_list *servers = either(&chosen->servers, &found.servers);

	for (size_t i = 0; i < servers->count; i++)
		fcvm_buffer_printf(out, "nameserver %s\n", servers->items[i]);
	write_line("search", either(&chosen->search, &found.search), out);
	write_line("options", either(&chosen->options, &found.options), out);
	/* Otherwise a member called db would lose to a db in one of the domains to search. */
	if (has_members && either(&chosen->search, &found.search)->count > 0 &&
	    !sets_ndots(&chosen->options))
		fcvm_buffer_append_text(out, "options ndots:0\n");
}

void fcvm_resolver_free(struct fcvm_resolver *resolver)
{
	fcvm_list_free(&resolver->servers);
	fcvm_list_free(&resolver->search);
	fcvm_list_free(&resolver->options);
}

static bool is_word(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!isalnum((unsigned char)text[i]) && !strchr("._-:", text[i]))
			return false;
	return length > 0 && length <= MAX_WORD_LENGTH;
}

int fcvm_resolver_check_word(const char *word, struct fcvm_error *err)
{
	if (!is_word(word, strlen(word)))
		return fcvm_fail(err, -EINVAL,
				 "\"%.200s\" is not one word of up to %d letters, digits, '.', "
				 "'_', '-' and ':'",
				 word, MAX_WORD_LENGTH);
	return 0;
}

int fcvm_hosts_add_entry(const char *entry, struct fcvm_buffer *out, struct fcvm_error *err)
{
	size_t length = strcspn(entry, ":=");
	struct fcvm_address address;

	if (!entry[length] || !is_word(entry, length))
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not NAME:ADDRESS", entry);
	const char *target = entry + length + 1;

	int r = fcvm_address_parse(strcmp(target, "host-gateway") == 0 ? FCVM_HOST_IPV4 : target,
				   &address, err);
	if (r == 0)
		fcvm_buffer_printf(out, "%s\t%.*s\n", fcvm_address_format(&address).text,
				   (int)length, entry);
	return r;
}
