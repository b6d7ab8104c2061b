#include "cases/case_list.h"

#include <stdlib.h>

bool case_list_open(CaseList *list, char *const *paths, int count, Failure *failure)
{
    *list = (CaseList){.files = allocate((size_t)count * sizeof *list->files)};
    for (; list->file_count < count; list->file_count++) {
        if (!case_file_open(&list->files[list->file_count], paths[list->file_count], failure)) {
            case_list_close(list);
            return false;
        }
        case_file_protect(&list->files[list->file_count]);
    }
    return true;
}

void case_list_close(CaseList *list)
{
    for (int i = 0; i < list->file_count; i++)
        case_file_close(&list->files[i]);
    free(list->files);
}

bool case_list_next(CaseList *list, Case *c)
{
    for (; list->file < list->file_count; list->file++, list->next = 0) {
        if (list->next < list->files[list->file].count) {
            case_file_read(&list->files[list->file], list->next++, c);
            return true;
        }
    }
    return false;
}

void case_list_print(const CaseList *list, const Case *c, FILE *out, const char *prefix,
                     const char *text)
{
    if (c->name[0])
        print_line(out, "%s %s: %s", prefix, c->name, text);
    else
        print_line(out, "%s case %zu of %s: %s", prefix, list->next, list->files[list->file].path,
                   text);
    fflush(out);
}
