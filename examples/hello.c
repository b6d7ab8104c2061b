#include <stdio.h>
#include <tamis/tamis.h>

int main(void)
{
    float data[] = {0.1f, 0.7f, 0.05f, 0.9f, 0.7f, 0.3f};
    float best[3];
    int32_t where[3];
    tamis_array scores = TAMIS_ARRAY(data, TAMIS_F32, 6);
    tamis_array values = TAMIS_ARRAY(best, TAMIS_F32, 3);
    tamis_array indices = TAMIS_ARRAY(where, TAMIS_I32, 3);
    tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 3);

    tamis_device *device;
    tamis_status status = tamis_device_open(NULL, &device); // the best one there is
    if (status == TAMIS_OK)
        status = tamis_topk(device, &top, &scores, &values, &indices);

    if (status == TAMIS_OK) {
        printf("on %s\n", tamis_device_get_info(device)->name);
        for (int i = 0; i < 3; i++)
            printf("%.2f at %d\n", best[i], where[i]); // 0.90 at 3, 0.70 at 1, 0.70 at 4
    } else {
        fprintf(stderr, "%s\n", tamis_last_error());
    }
    tamis_device_close(device);
    return status != TAMIS_OK;
}
