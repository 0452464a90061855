/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of user/report/page, as they were when lockctl was built. */
#ifndef REPORT_ASSETS_H
#define REPORT_ASSETS_H

extern const char page_markup[];
extern const char page_style[];
extern const char page_script[];

#endif
