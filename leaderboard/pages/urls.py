from django.urls import path

from leaderboard.pages import views

urlpatterns = [path("<str:season_id>/", views.board, name="board")]
