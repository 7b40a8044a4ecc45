/* An intrusive hash table, in order of insertion: uthash, with its macros expanded in one place. */
#ifndef SERVER_BASE_TABLE_H
#define SERVER_BASE_TABLE_H

#include <uthash.h>

#include "common/span.h"

/* The first member of whatever the table holds. */
struct table_entry {
    UT_hash_handle hh;
};

/* A zeroed table is empty, and an empty one holds no memory. */
struct table {
    struct table_entry *head;
};

/* The bytes of `key` must last as long as the item is in the table. */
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
