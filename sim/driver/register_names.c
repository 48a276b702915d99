#include "sim/driver/driver.h"

struct register_name {
    uint32_t number;
    const char *name;
};

static const struct register_name special_registers[] = {
    {752, "SIER2"}, {753, "SIER3"}, {754, "MMCR3"}, {784, "SIER"}, {785, "MMCR2"}, {786, "MMCRA"},
    {787, "PMC1"},  {788, "PMC2"},  {789, "PMC3"},  {790, "PMC4"}, {791, "PMC5"},  {792, "PMC6"},
    {793, "PMC7"},  {794, "PMC8"},  {795, "MMCR0"}, {796, "SIAR"}, {797, "SDAR"},  {798, "MMCR1"},
    {804, "EBBHR"}, {805, "EBBRR"}, {806, "BESCR"}, {0, NULL},
};

static const struct register_name model_specific_registers[] = {
    {0xc0011030, "IbsFetchCtl"},     {0xc0011031, "IbsFetchLinAd"}, {0xc0011032, "IbsFetchPhysAd"},
    {0xc0011033, "IbsOpCtl"},        {0xc0011034, "IbsOpRip"},      {0xc0011035, "IbsOpData"},
    {0xc0011036, "IbsOpData2"},      {0xc0011037, "IbsOpData3"},    {0xc0011038, "IbsDcLinAd"},
    {0xc0011039, "IbsDcPhysAd"},     {0xc001103a, "IbsCtl"},        {0xc001103b, "IbsBrTarget"},
    {0xc001103c, "IbsFetchExtdCtl"}, {0xc001103d, "IbsOpData4"},    {0, NULL},
};

const char *driver_register_name(enum driver_kind kind, uint32_t number)
{
    const struct register_name *entry = kind == DRIVER_POWER ? special_registers : model_specific_registers;
    while (entry->name && entry->number != number)
        entry++;
    return entry->name;
}
