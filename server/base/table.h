/* An intrusive table, in order of insertion: libc's balanced tree to find an item, and a list to go
 * through them. */
#ifndef SERVER_BASE_TABLE_H
#define SERVER_BASE_TABLE_H

#include "common/span.h"

/* The first member of whatever the table holds. */
struct table_entry {
    struct span key;
    struct table_entry *previous;
    struct table_entry *next;
};

/* A zeroed table is empty, and an empty one holds no memory. */
struct table {
    void *tree;
    struct table_entry *first;
    struct table_entry *last;
    size_t count;
};

/* No other item may have `key`, whose bytes must stay as they are until this one is removed. */
void table_add(struct table *table, void *item, struct span key);
void table_remove(struct table *table, void *item);
void *table_find(const struct table *table, struct span key);
size_t table_count(const struct table *table);
void *table_first(const struct table *table);
void *table_next(const void *item);

/* The body may remove `item`, and no other. */
#define TABLE_FOREACH(type, item, table)                                         \
    for (type *item = table_first(table), *item##_next = table_next(item); item; \
         item = item##_next, item##_next = table_next(item))

#endif
