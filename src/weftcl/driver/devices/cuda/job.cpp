#include "devices/cuda/job.h"

#include "devices/cuda/grids.h"
#include "devices/cuda/residence.h"

namespace weftcl::cuda {

Rectangle rectangle_of(Card& card, const Place& place) {
    Address base = place.storage ? address_on(card, *place.storage) : 0;
    return {base + place.start, place.row_pitch, place.slice_pitch};
}

Job::Job(Card& card, Command& command) : card_(&card) {
    auto is_on_heap = [&](const Place& place) {
        return !place.storage && is_pageable(card.context, place.start);
    };
    if (auto* launch = std::get_if<Launch>(&command)) {
        chosen_ = choose_code(card, *launch);
        is_on_host = may_not_end = launch->has_aftermath(*chosen_.code);
    } else if (auto* copy = std::get_if<Copy>(&command)) {
        rectangle_of(card, copy->to);
        rectangle_of(card, copy->from);
        is_on_host = is_on_heap(copy->to) ||
                     (volume(copy->extent) > INLINE_WRITE_BYTES && is_on_heap(copy->from));
    } else if (auto* fill = std::get_if<Fill>(&command)) {
        rectangle_of(card, fill->to);
    } else if (auto* share = std::get_if<Share>(&command)) {
        bool is_map =
            share->reason == CL_COMMAND_MAP_BUFFER || share->reason == CL_COMMAND_MAP_IMAGE;
        bool migrates = share->reason == CL_COMMAND_MIGRATE_MEM_OBJECTS;
        is_on_host = is_map || (migrates && share->flags & CL_MIGRATE_MEM_OBJECT_HOST);
        for (const Ref<Storage>& part : share->parts) {
            if (is_map) pin_for_map(card, *part);
            if (migrates && !is_on_host) address_on(card, *part);
        }
    } else {
        is_on_host = may_not_end = std::holds_alternative<Call>(command);
    }
}

void Job::issue(Lane& lane, Command& command, bool may_time) const {
    Card& card = *card_;
    if (auto* launch = std::get_if<Launch>(&command)) {
        if (is_on_host)
            launch_and_conclude(card, lane, *launch, chosen_);
        else
            issue_launch(card, lane, *launch, chosen_, may_time);
    } else if (auto* copy = std::get_if<Copy>(&command); copy && volume(copy->extent)) {
        Rectangle to = rectangle_of(card, copy->to), from = rectangle_of(card, copy->from);
        if (is_on_host)
            copy_and_wait(card, lane, to, from, copy->extent);
        else
            issue_copy(lane, to, from, copy->extent);
    } else if (auto* fill = std::get_if<Fill>(&command); fill && volume(fill->extent)) {
        issue_fill(lane, rectangle_of(card, fill->to), fill->pattern, fill->extent);
    } else if (auto* call = std::get_if<Call>(&command)) {
        if (cl_int status = call->function(CL_COMPLETE)) fail(status, "a step on the host failed");
    } else if (auto* marker = std::get_if<Marker>(&command)) {
        if (auto* leader = static_cast<StreamHandle>(marker->awaited_stream))
            lane.order(leader, lane.handle);
        if (auto* follower = static_cast<StreamHandle>(marker->signalled_stream))
            lane.order(lane.handle, follower);
    }
}

bool Job::is_being_tuned(const Command& command) const {
    const auto* launch = std::get_if<Launch>(&command);
    return launch && !chosen_.module->tuner.is_settled(items_in(launch->range.global_size));
}

void Job::hold(Lane& lane, Command& command) {
    auto hold_if_shared = [&](const Ref<Storage>& storage) {
        if (storage && storage->is_shared_virtual) lane.hold(storage);
    };
    if (auto* launch = std::get_if<Launch>(&command)) {
        for (const Ref<Storage>& storage : launch->storages) hold_if_shared(storage);
        lane.hold(launch->routine);
    } else if (auto* copy = std::get_if<Copy>(&command)) {
        hold_if_shared(copy->to.storage);
        hold_if_shared(copy->from.storage);
    } else if (auto* fill = std::get_if<Fill>(&command)) {
        hold_if_shared(fill->to.storage);
    }
}

}  // namespace weftcl::cuda
