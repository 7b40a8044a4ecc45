#include "bench/page.h"

#include "bench/chart.h"
#include "bench/harness.h"
#include "common/files.h"

#define PAGE_PATH "docs/reference/performance.md"
#define CHART_PATH "docs/reference/performance.svg"
/* The table lies between these two lines of the page. */
#define TABLE_BEGIN "<!-- `make bench GROUPS=page` writes this table. -->\n"
#define TABLE_END "<!-- End of the table. -->\n"

#define NVRTC_ALONE "NVRTC alone"
#define LABELS(what, against)               \
    {                                       \
        .work = (what), .versus = (against) \
    }

static struct comparison rows[PAGE_ROW_COUNT] = {
    [PAGE_CUB_HIT] = LABELS("A cached CUB kernel, in a new process", NVRTC_ALONE),
    [PAGE_HIT_AFTER_RESTART] = LABELS("A cached CUB kernel, with no daemon running", NVRTC_ALONE),
    [PAGE_NVCC_HIT] = LABELS("A cached `nvcc -c` of a CUB kernel", "A hit in ccache"),
    [PAGE_CUPY_LATER_RUN] =
        LABELS("A CuPy program, with its kernels cached", "CuPy with its own cache filled"),
    [PAGE_CUB_SECOND] = LABELS("A second new kernel on CUB's headers", NVRTC_ALONE),
    [PAGE_CUB_LATER] = LABELS("Later new kernels on CUB's headers", NVRTC_ALONE),
    [PAGE_CUB_LATER_BESIDE_PCH] =
        LABELS("The same, against precompiled headers", "NVRTC with `--pch`"),
    [PAGE_NEW_HIP] = LABELS("Later new HIP kernels", "hiprtc alone"),
    [PAGE_NEW_CUPY] = LABELS("Later new CuPy elementwise kernels", NVRTC_ALONE),
    [PAGE_NEW_SAXPY] = LABELS("Later new kernels with no headers", NVRTC_ALONE),
    [PAGE_CUPY_FIRST_RUN] = LABELS("A CuPy program, with an empty cache", "CuPy alone"),
    [PAGE_CUB_FIRST] = LABELS("The very first compile in a new cache: CUB", NVRTC_ALONE),
    [PAGE_SAXPY_FIRST] = LABELS("The very first compile in a new cache: saxpy", NVRTC_ALONE),
    [PAGE_RANKS] = LABELS("64 ranks that all need one new CUB kernel", "One rank with NVRTC alone"),
};

void page_set(enum page_row row, struct comparison result)
{
    rows[row].measured = result.measured;
    rows[row].baseline = result.baseline;
}

static void append_table(struct buffer *page)
{
    buffer_printf(page, "\n| Case | With warmjit | Compared with | Which takes | warmjit is |\n"
                        "|---|--:|---|--:|---|\n");
    for (const struct comparison *row = rows; row < rows + PAGE_ROW_COUNT; row++) {
        if (!row->measured)
            die("the page is unchanged, since this row was skipped: %s", row->work);
        buffer_printf(page, "| %s | %s | %s | %s | %s |\n", row->work, spell_time(row->measured),
                      row->versus, spell_time(row->baseline),
                      spell_speedup(comparison_speedup(row)));
    }
    buffer_printf(page, "\n");
}

void page_write(void)
{
    const char *path = harness_source(PAGE_PATH);
    struct buffer old = {0}, page = {0};
    if (!file_read(path, &old))
        die("cannot read %s", path);
    const char *start = buffer_span(&old).data;
    const char *table = strstr(start, TABLE_BEGIN);
    const char *rest = strstr(start, TABLE_END);
    if (!table || !rest || rest < table)
        die("%s lacks the comments that mark its table", path);
    buffer_append(&page, start, (size_t)(table - start) + strlen(TABLE_BEGIN));
    append_table(&page);
    buffer_printf(&page, "%s", rest);
    harness_write(path, buffer_span(&page).data);
    chart_write(harness_source(CHART_PATH), rows, PAGE_ROW_COUNT);
    buffer_free(&old);
    buffer_free(&page);
}
