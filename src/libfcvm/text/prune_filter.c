#include "text/prune_filter.h"

#include "text/format.h"
#include "text/labels.h"
#include "text/parse.h"

static int add_label(struct fcvm_list *labels, const char *label, struct fcvm_error *err)
{
	if (!*label || *label == '=')
		return fcvm_fail(err, -EINVAL, "a label needs a key, as in label=KEY");
	fcvm_list_add(labels, label);
	return labels->failed ? fcvm_fail_memory(err) : 0;
}

int fcvm_prune_filter_add(struct fcvm_prune_filter *filter, const char *text,
			  struct fcvm_error *err)
{
	const char *required = fcvm_after_prefix(text, "label=");
	const char *sparing = fcvm_after_prefix(text, "label!=");
	const char *until = fcvm_after_prefix(text, "until=");

	if (required)
		return add_label(&filter->required_labels, required, err);
	if (sparing)
		return add_label(&filter->sparing_labels, sparing, err);
	if (!until)
		return fcvm_fail(err, -EINVAL,
				 "\"%s\" is not until=, label= or label!= with a value", text);
	if (filter->has_until)
		return fcvm_fail(err, -EINVAL, "until= may be given only once");
	filter->has_until = true;
	return fcvm_parse_moment(until, &filter->until_ns, err);
}

bool fcvm_prune_filter_passes(const struct fcvm_prune_filter *filter, const char *time,
			      const cJSON *labels)
{
	int64_t time_ns;

	for (size_t i = 0; i < filter->required_labels.count; i++)
		if (!fcvm_labels_have(labels, filter->required_labels.items[i]))
			return false;
	for (size_t i = 0; i < filter->sparing_labels.count; i++)
		if (fcvm_labels_have(labels, filter->sparing_labels.items[i]))
			return false;
	return !filter->has_until ||
	       (fcvm_parse_time(time, &time_ns) == 0 && time_ns < filter->until_ns);
}
