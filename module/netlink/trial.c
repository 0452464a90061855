// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "core/capture.h"
#include "inject/trial.h"
#include "netlink/attrs.h"
#include "netlink/trial.h"

const struct nla_policy lc_nl_trial_policy[__LOCKCTL_TRIAL_COUNT] = {
	[LOCKCTL_TRIAL_SLOW_PATHS] = ARRAY_POLICY(struct lockctl_range, LOCKCTL_MAX_RANGES),
};

const struct nla_policy lc_nl_dose_policy[__LOCKCTL_DOSE_COUNT] = {
	[LOCKCTL_DOSE_SITE] = NLA_POLICY_MAX(NLA_U32, LOCKCTL_SITE_RELEASE),
	[LOCKCTL_DOSE_NS] = { .type = NLA_U32 },
	[LOCKCTL_DOSE_PLACEBO] = { .type = NLA_FLAG },
	[LOCKCTL_DOSE_FORGET] = { .type = NLA_FLAG },
};

int lc_nl_read_trial(struct capture *capture, const struct nlattr *nest,
		     struct netlink_ext_ack *extack)
{
	if (!nest)
		return 0;
	if (capture->delays.nr != 1)
		return lc_nl_error(extack, nest, -EINVAL, "a trial needs exactly one delay");
	capture->trial = lc_trial_alloc(capture);
	if (!capture->trial)
		return -ENOMEM;
	return lc_nl_read_ranges(&capture->trial->slow_paths,
				 nla_find_nested(nest, LOCKCTL_TRIAL_SLOW_PATHS), extack);
}

static u32 u32_or_zero(const struct nlattr *attr)
{
	return attr ? nla_get_u32(attr) : 0;
}

static int put_effect(struct sk_buff *skb, const struct trial_effect *effect)
{
	const struct trial_totals *totals = &effect->totals;

	return nla_put(skb, LOCKCTL_EFFECT_USE, sizeof(totals->use), totals->use) ?:
	       nla_put_u64_64bit(skb, LOCKCTL_EFFECT_TYPES, effect->types, LOCKCTL_EFFECT_PAD) ?:
	       nla_put(skb, LOCKCTL_EFFECT_TASKS, sizeof(effect->tasks), effect->tasks) ?:
	       nla_put(skb, LOCKCTL_EFFECT_SPREAD, sizeof(totals->spread), totals->spread) ?:
	       nla_put_u32(skb, LOCKCTL_EFFECT_WATCHED, effect->watched);
}

int lc_nl_set_delay(struct sk_buff *skb, struct trial *trial, const struct genl_info *request)
{
	struct nlattr *const *attrs = request->attrs;
	union delay_setting setting = { .word = 0 };
	struct trial_effect *effect;
	int err;

	if (!trial)
		return lc_nl_error(request->extack, NULL, -ENODATA, "the capture has no trial");
	setting.ns = u32_or_zero(attrs[LOCKCTL_DOSE_NS]);
	setting.site = u32_or_zero(attrs[LOCKCTL_DOSE_SITE]);
	setting.placebo = attrs[LOCKCTL_DOSE_PLACEBO];
	if (setting.ns > LOCKCTL_MAX_DELAY_NS)
		return lc_nl_error(request->extack, attrs[LOCKCTL_DOSE_NS], -ERANGE,
				   "a delay can be at most 10 ms");
	if (setting.site == LOCKCTL_SITE_RELEASE && !trial->capture->delays.at_release)
		return lc_nl_error(request->extack, attrs[LOCKCTL_DOSE_SITE], -EINVAL,
				   "SITE_RELEASE needs HOLDS_DELAY");
	effect = kzalloc(sizeof(*effect), GFP_KERNEL);
	if (!effect)
		return -ENOMEM;
	lc_trial_collect(trial, effect);
	if (attrs[LOCKCTL_DOSE_FORGET])
		lc_trial_reset(trial);
	lc_delays_renew(&trial->capture->delays);
	lc_trial_set_delay(trial, setting);
	err = put_effect(skb, effect);
	kfree(effect);
	return err;
}
