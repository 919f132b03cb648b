"""What makes an order doubtful though the reader is sure of every turn, and how often it is then wrong.

The chances are fitted on conversations that the reader had not been trained on. They are raised where cases were few,
or where an error sends the parcel astray.
"""

import math

from pipeline.conversation.tracking.orders import Order

# Each has two: for an order that the shop's total does not bear out, and for one that it does.
_CHANCES = {
    "added_after_a_day": (0.8, 0.65),
    "added_or_replaced": (0.5, 0),
    "all_replaced": (0.7, 0.05),
    "alternatives": (0.8, 0.1),
    "by_piece_or_group": (0.4, 0),
    "changed_after_paying": (0.7, 0.7),
    "charge_for_other_district": (0.2, 0),
    "city_unnamed": (0.3, 0),
    "condition_applied": (0.05, 0),
    "condition_met": (0.5, 0),
    "condition_not_met": (0.1, 0),
    "confirmed_after_cancelling": (0.35, 0.25),
    "count_after_replacement": (0.5, 0),
    "count_for_several": (0.3, 0.05),
    "count_from_shop": (0.2, 0.4),
    "count_only_asked": (0.1, 0),
    "details_after_cancelling": (0.4, 0.25),
    "figure_not_understood": (0.4, 0.05),
    "item_unanswered": (0.35, 0.3),
    "items_from_summary": (0.3, 0.05),
    "large_charge": (0.8, 0),
    "large_discount": (0.7, 0),
    "latest_of_several": (0.7, 0),
    "loose_bid": (0.3, 0.1),
    "loose_cancel": (0.45, 0.25),
    "loose_charge": (0.15, 0),
    "loose_choice": (0.05, 0),
    "loose_count": (0.1, 0),
    "loose_discount": (0.65, 0),
    "loose_phone": (0.6, 0.4),
    "loose_variant": (0.05, 0.05),
    "name_in_address": (0.25, 0.25),
    "no_total": (0.2, 0.5),
    "nothing_added": (0.3, 0.05),
    "other_name": (0.45, 0.3),
    "other_pack": (0.7, 0.7),
    "other_rest": (0.8, 0.8),
    "outdated_total": (0.75, 0.45),
    "part_of_address": (0.5, 0.7),
    "past_a_question": (0.4, 0.05),
    "payment_of_unknown_size": (0.7, 0.5),
    "pointer_not_understood": (0.5, 0.1),
    "renamed_in_summary": (0.5, 0.5),
    "repriced_in_summary": (0.4, 0.4),
    "second_address": (0.4, 0.25),
    "second_name": (0.6, 0.7),
    "second_phone": (0.75, 0.5),
    "several_places": (0.35, 0.2),
    "several_prices": (0.4, 0),
    "shop_asked_which": (0.85, 0.35),
    "taken_in_passing": (0.5, 0),
    "two_of_a_kind": (0.5, 0.25),
    "variant_only_dropped": (0.55, 0.4),
    "variant_unchosen": (0.3, 0.15),
    "voice_unanswered": (0.6, 0.6),
    "void_total_unexplained": (0.6, 0.7),
    "which_is_declined": (0.5, 0.3),
    "which_item": (0.85, 0.25),
    "which_order": (0.5, 0.5),
}


def chance_despite_risks(order: Order) -> float:
    return math.prod(1 - _CHANCES[risk][order.check == "exact"] for risk in order.risks)
