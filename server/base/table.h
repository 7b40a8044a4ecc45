/* An intrusive table with byte strings as keys. libc's balanced tree finds an item, and a linked
 * list gives the items in order of insertion. The table never frees an item. */
#ifndef SERVER_BASE_TABLE_H
#define SERVER_BASE_TABLE_H

#include "common/span.h"

/* The first member of every item in a table. */
struct table_entry {
    struct span key;
    struct table_entry *previous;
    struct table_entry *next;
};

/* A zeroed table is empty, and an empty table holds no memory. */
struct table {
    void *tree;
    struct table_entry *first;
    struct table_entry *last;
    size_t count;
};

/* Adds `item` under `key`, which no other item may have. The key's bytes are not copied, and must
 * stay unchanged until the item is removed. */
void table_add(struct table *table, void *item, struct span key);
void table_remove(struct table *table, void *item);
/* Returns the item with `key`, or NULL. */
void *table_find(const struct table *table, struct span key);
size_t table_count(const struct table *table);
/* Both return NULL if there is no such item. table_next() accepts NULL. */
void *table_first(const struct table *table);
void *table_next(const void *item);

/* Visits the items in order of insertion. The body may remove `item`, but no other item. */
#define TABLE_FOREACH(type, item, table)                                         \
    for (type *item = table_first(table), *item##_next = table_next(item); item; \
         item = item##_next, item##_next = table_next(item))

#endif
